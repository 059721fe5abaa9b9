#include "sheaf/trees/objects.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/trees/object_body.hpp"

namespace sheaf::trees {
namespace {

using FieldKind = PlainField::Kind;

bool IsMap(const TypeName& type) {
  static const std::set<ByteView> kMaps{"map", "multimap", "unordered_map", "unordered_multimap"};
  return kMaps.contains(type.head) && type.arguments.size() >= 2;
}

bool IsSequence(const TypeName& type) {
  static const std::set<ByteView> kSequences{"vector",
                                             "list",
                                             "forward_list",
                                             "deque",
                                             "set",
                                             "multiset",
                                             "unordered_set",
                                             "unordered_multiset",
                                             "ROOT::VecOps::RVec",
                                             "ROOT::RVec"};
  return kSequences.contains(type.head) && !type.arguments.empty();
}

/// A class that ROOT streams as a container has one element, whose title starts with the items' type in brackets.
std::optional<std::string> ItemOfProxy(const ClassInfo* info) {
  if (info == nullptr || info->elements.size() != 1 || info->elements.front().name != "This") return std::nullopt;
  const std::string& title = info->elements.front().title;
  const std::size_t close = title.rfind('>');
  if (!title.starts_with('<') || close == std::string::npos) return std::nullopt;
  return title.substr(1, close - 1);
}

/// Reads values that share one frame.
Read Framed(Read read) {
  return [read = std::move(read)](Cursor& in, std::size_t count) {
    const Frame frame = in.Open();
    read(in, count);
    in.Close(frame);
  };
}

MemberReads AlwaysAlike(const Read& read, std::size_t storedSize = 0) {
  return {.objectWise = read, .memberWise = read, .inMap = read, .storedSize = storedSize};
}

}  // namespace

Unforeseen::Unforeseen(const std::string& path, const std::string& className)
    : Error(Format("'{}' holds a {} where no more classes can be told apart", path, className)),
      path_(path),
      className_(className) {}

Unforeseen::Unforeseen(const ClassInfo& version)
    : Error(Format("it holds versions of {} with different members", version.name)), version_(&version) {}

bool Unforeseen::AddTo(Findings& findings) const {
  constexpr int kMostFindings = 1000;
  if (++findings.count > kMostFindings) return false;
  return version_ != nullptr ? findings.versions.emplace(version_->name, version_).second
                             : findings.classes[path_].insert(className_).second;
}

struct Objects::Container {
  Value value;                        ///< Item by item.
  std::shared_ptr<const Body> items;  ///< If they can be streamed member by member.
};

bool Objects::IsContainer(const TypeName& type) const {
  return IsMap(type) || IsSequence(type) || type.whole == "string" ||
         (type.head == "bitset" && !type.arguments.empty()) || ItemOfProxy(classes_->Find(type.whole));
}

Element Objects::ElementOf(const char* name, const std::string& typeName) const {
  const TypeName type(typeName);
  Element element{.name = name, .typeName = typeName, .type = CodeOfNumber(type.whole).value_or(code::kAny)};
  if (IsContainer(type)) element.type = code::kContainer;
  if (type.stars > 0) element.type = code::kAnyPointer;
  return element;
}

const ClassInfo& Objects::InfoOf(const std::string& className, int version, std::uint32_t checksum) {
  const TypeName type(className);
  const ClassInfo* info = classes_->Find(type.whole, version, checksum);
  const auto found = findings_->versions.find(type.whole);
  if (found != findings_->versions.end() && (info == nullptr || depth_ > 0)) info = found->second;
  if (info == nullptr) info = classes_->Find(type.whole);
  if (info != nullptr) return *info;
  if (type.head != "pair" || type.arguments.size() != 2) {
    return undescribed_.emplace_back(ClassInfo{.name = type.whole, .version = -1, .isMissing = true});
  }
  return undescribed_.emplace_back(
      ClassInfo{.name = type.whole,
                .version = 1,
                .elements = {ElementOf("first", type.arguments[0]), ElementOf("second", type.arguments[1])}});
}

std::set<std::string> Objects::ClassesAt(const std::string& path) const {
  const auto found = findings_->classes.find(path);
  return found == findings_->classes.end() ? std::set<std::string>() : found->second;
}

bool Objects::IsLostBitset(const std::string& path) {
  hasClasses_ = isOpen_ = true;
  return !ClassesAt(path).empty();
}

Read Objects::WatchBitset(Read read, const std::string& path) {
  return [read = std::move(read), path](Cursor& in, std::size_t count) {
    if (in.Left() == 0) throw Unforeseen(path, "bitset of no bytes");
    read(in, count);
  };
}

std::shared_ptr<const Objects::Body> Objects::MakeBody(const ClassInfo& info, PlainField& record,
                                                       const std::string& path) {
  const Nesting nesting(*this);
  const bool isPair = info.name.starts_with("pair<");
  hasClasses_ = true;
  isOpen_ |= info.isMissing || (!isPair && classes_->HasVersions(info.name));
  if (isPair && record.children.empty()) record.kind = FieldKind::kPair;
  auto body = std::make_shared<Body>(Body{.classes = classes_, .info = &info});
  for (const Element& element : info.elements) body->members.push_back(AddElement(element, record, path));
  return body;
}

std::optional<Objects::Container> Objects::MakeContainer(const TypeName& type, const std::string& path, int itemCode) {
  if (!IsContainer(type)) return std::nullopt;
  const Nesting nesting(*this);
  if (type.whole == "string") return Container{.value = values_->String()};
  if (type.head == "bitset") {
    const std::int64_t bits = ParseInteger(type.arguments.front()).value_or(0);
    if (bits < 1) throw Error(Format("{} has no size", type.whole));
    return Container{.value = values_->Bitset(bits)};
  }

  std::string itemName;
  if (IsMap(type)) {
    itemName = Format("pair<{},{}>", type.arguments[0], type.arguments[1]);
  } else {
    itemName = IsSequence(type) ? type.arguments.front() : ItemOfProxy(classes_->Find(type.whole)).value();
  }
  const TypeName item(itemName);
  const FieldKind kind = type.head.ends_with("RVec") ? FieldKind::kRVec : FieldKind::kVector;
  const bool isEnum = itemCode > 0 && itemCode < code::kFixed && classes_->Find(item.whole) == nullptr;
  Value value;
  if (item.stars > 0 || item.head == "unique_ptr" || isEnum || CodeOfNumber(item.whole) || IsContainer(item)) {
    value = OfType(itemName, path, itemCode);
  } else if (auto builtIn = BuiltIn(item.whole, path)) {
    value = std::move(*builtIn);
  } else {
    const auto body = MakeBody(InfoOf(item.whole), value.field, path);
    value.read = [body](Cursor& in, std::size_t count) { body->ReadObjects(in, count); };
    if (IsMap(type)) {
      std::vector<Read> members;
      for (const MemberReads& member : body->members) members.push_back(member.inMap);
      value.read = InTurn(std::move(members));
    }
    return Container{.value = values_->Sequence(std::move(value), kind), .items = body};
  }
  return Container{.value = values_->Sequence(std::move(value), kind)};
}

Value Objects::OfType(const std::string& typeName, const std::string& path, int itemCode) {
  const TypeName type(typeName);
  if (type.stars > 0) return Pointer(type.whole, path);
  if (type.head == "unique_ptr" && !type.arguments.empty()) return Pointer(type.arguments.front(), path);
  if (const auto number = CodeOfNumber(type.whole)) return values_->Number(*number);
  if (auto container = MakeContainer(type, path, 0)) return std::move(container->value);
  if (auto builtIn = BuiltIn(type.whole, path)) return std::move(*builtIn);
  if (itemCode > 0 && itemCode < code::kFixed) return values_->Number(itemCode);
  Value value;
  value.read = [body = MakeBody(InfoOf(type.whole), value.field, path)](Cursor& in, std::size_t count) {
    body->ReadObjects(in, count);
  };
  return value;
}

Value Objects::OfEntry(const std::string& className, int version, std::uint32_t checksum) {
  const TypeName type(className);
  if (type.whole == "string") return values_->String();
  Value value;
  if (IsContainer(type)) {
    const ClassInfo* info = classes_->Find(type.whole);
    const int itemCode = info == nullptr || info->elements.empty() ? 0 : info->elements.front().itemType;
    PlainField holder;
    const Element whole{.typeName = className, .type = code::kContainer, .itemType = itemCode};
    value.read = AddContainer(whole, holder, "").objectWise;
    value.field = std::move(holder.children.front());
    return value;
  }
  if (auto builtIn = BuiltIn(type.whole, "")) return std::move(*builtIn);
  const auto body = MakeBody(InfoOf(className, version, checksum), value.field, "");
  body->RequireDescribed(1);
  std::vector<Read> members;
  for (const MemberReads& member : body->members) members.push_back(member.objectWise);
  value.read = InTurn(std::move(members));
  return value;
}

MemberReads Objects::AddElement(const Element& element, PlainField& record, const std::string& path) {
  hasClasses_ = true;
  if (element.type == code::kNotStored) return AlwaysAlike([](Cursor&, std::size_t) {});
  const std::string own = path.empty() ? element.name : Format("{}.{}", path, element.name);
  if (element.type == code::kContainer) return AddContainer(element, record, own);
  if (element.isBase) return AddBase(element, record, path);

  Value value;
  switch (element.type) {
    case code::kCharStar: value = values_->String(false); break;
    case code::kObject:
    case code::kAny:
    case code::kObjectInPlace:
    case code::kAnyInPlace:
    case code::kTString:
    case code::kTObject:
    case code::kTNamed: value = OfType(TypeName(element.typeName).whole, own); break;
    case code::kObjectPointer:
    case code::kAnyPointer: {
      const TypeName type(element.typeName);
      value = type.head == "unique_ptr" ? OfType(type.whole, own) : Pointer(type.whole, own);
      break;
    }
    default:
      if (!element.counter.empty()) {
        value = CountedArray(element, record, own);
      } else if (element.type > 0 && element.type < code::kFixed) {
        value = values_->Number(element.type, FindRange(element.title, element.hasRange ? 2 : 0));
      } else {
        throw Error(Format("'{}', of type {}, is written by code of its own", own, element.typeName));
      }
  }
  if (element.counter.empty()) value = values_->Array(std::move(value), element.dimensions);
  if (element.type >= code::kTString && element.type <= code::kTNamed && !element.dimensions.empty()) {
    value.read = Framed(std::move(value.read));
  }
  value.field.description = element.title;
  AddMember(record, element.name, std::move(value.field));
  return AlwaysAlike(value.read, value.storedSize);
}

MemberReads Objects::AddBase(const Element& element, PlainField& record, const std::string& path) {
  const Read nothing = [](Cursor&, std::size_t) {};
  if (element.name == "TQObject") return AlwaysAlike(nothing);
  if (auto builtIn = BuiltIn(element.name, path)) {
    if (builtIn->field.kind == FieldKind::kRecord) {
      for (const PlainField& member : builtIn->field.children) AddMember(record, member.name, member);
    } else {
      AddMember(record, element.name.starts_with("TArray") ? "fArray" : "items", std::move(builtIn->field));
    }
    return AlwaysAlike(builtIn->read);
  }
  const Nesting nesting(*this);
  const FieldKind kind = record.kind;
  const auto body = MakeBody(InfoOf(element.name, element.baseVersion, element.baseChecksum), record, path);
  record.kind = kind;
  const Read objectWise = [body](Cursor& in, std::size_t count) { body->ReadObjects(in, count); };
  if (element.type == code::kTNamed) return AlwaysAlike(objectWise);
  return {.objectWise = objectWise,
          .memberWise = [body](Cursor& in, std::size_t count) { body->ReadMemberWise(in, count); },
          .inMap = nothing};
}

MemberReads Objects::AddContainer(const Element& element, PlainField& record, const std::string& path) {
  const std::optional<Container> container = MakeContainer(TypeName(element.typeName), path, element.itemType);
  if (!container) throw Error(Format("'{}' is a {}, which is no known container", path, element.typeName));

  // One frame covers all objects and the whole array, and tells how the items are streamed.
  const auto isMemberWise = std::make_shared<bool>();
  Value one = container->value;
  if (container->items) {
    one.read = [isMemberWise, items = container->items, sizes = &values_->ColumnOf(one.field), itemWise = one.read](
                   Cursor& in, std::size_t count) {
      if (!*isMemberWise) itemWise(in, std::exchange(count, 0));
      for (; count > 0; --count) {
        const std::size_t size = in.Count();
        if (size > 0) items->ReadMemberWise(in, size);
        sizes->AddCollection(size);
      }
    };
  }
  Value all = values_->Array(std::move(one), element.dimensions);
  all.field.description = element.title;
  AddMember(record, element.isBase ? "items" : element.name, std::move(all.field));
  MemberReads reads =
      AlwaysAlike([isMemberWise, items = container->items, read = all.read](Cursor& in, std::size_t count) {
        constexpr int kFirstWithItemVersion = 8;
        const Frame frame = in.Open();
        *isMemberWise = frame.isMemberWise;
        if (frame.isMemberWise && !items) throw Error("a container is streamed member by member, and has no class");
        if (frame.isMemberWise && frame.version >= kFirstWithItemVersion) {
          items->Expect(in, in.Get<std::int16_t>(), items->info->version != 0);
        }
        read(in, count);
        in.Close(frame);
      });
  reads.inMap = container->value.read;
  return reads;
}

Value Objects::CountedArray(const Element& element, const PlainField& record, const std::string& path) {
  const auto counter = std::ranges::find(record.children, element.counter, &PlainField::name);
  if (counter == record.children.end())
    throw Error(Format("'{}', which counts '{}', is not stored", element.counter, path));
  const bool holdsObjects = element.type >= code::kCountedObjects;
  const TypeName type(element.typeName);
  Value item = holdsObjects
                   ? OfType(type.whole + (type.stars > 1 ? "*" : ""), path)
                   : values_->Number(element.type - code::kCounted, FindRange(element.title, element.hasRange ? 2 : 0));
  constexpr std::size_t kMostArrays = 1024;  // Empty ones take no bytes that would limit them.
  std::size_t arrays = 1;
  for (const std::size_t length : element.dimensions) arrays *= length;
  if (arrays > kMostArrays) throw Error(Format("'{}' has more than {} counted arrays", path, kMostArrays));

  Value one{.field = values_->Collection(std::move(item.field))};
  const Column* lengths = &values_->CounterOf(*counter);
  Column* sizes = &values_->ColumnOf(one.field);
  one.read = [=, read = std::move(item.read)](Cursor& in, std::size_t count) {
    for (bool isSet = true; count > 0; --count) {
      // The counter's column is ahead of this one, and has a value for each object.
      const std::size_t done = sizes->Collections();
      if (!holdsObjects && done % arrays == 0) isSet = in.Get<std::uint8_t>() != 0;
      const std::size_t length = isSet ? lengths->LengthAt(done / arrays) : 0;
      if (length > in.Left()) Cursor::ThrowPastEnd();
      read(in, length);
      sizes->AddCollection(length);
    }
  };
  Value all = values_->Array(std::move(one), element.dimensions);
  if (holdsObjects) all.read = Framed(std::move(all.read));
  return all;
}

}  // namespace sheaf::trees

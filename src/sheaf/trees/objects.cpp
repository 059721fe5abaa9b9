#include "sheaf/trees/objects.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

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

/// One of the classes that a pointer may hold.
struct Alternative {
  std::string className;
  Column* sizes;
  Read read;
};

void ReadPointee(Cursor& in, const Tag& tag, const std::vector<Alternative>& alternatives, const std::string& path) {
  if (tag.kind == Tag::Kind::kReference) {
    if (tag.position >= in.Position()) throw Error(Format("the pointer '{}' leads back to what holds it", path));
    in.Revisit(tag.position, [&](Cursor& earlier) {
      const Tag first = earlier.ReadTag();
      if (first.kind != Tag::Kind::kObject) throw Error(Format("the pointer '{}' leads to no object", path));
      if (first.end > in.Position()) throw Error(Format("the pointer '{}' leads back to what holds it", path));
      ReadPointee(earlier, first, alternatives, path);
    });
    return;
  }
  const Alternative* held = nullptr;
  if (tag.kind == Tag::Kind::kObject) {
    auto found = std::ranges::find(alternatives, tag.className, &Alternative::className);
    if (found == alternatives.end()) {
      found = std::ranges::find(alternatives, TypeName(tag.className).whole, &Alternative::className);
    }
    if (found == alternatives.end()) throw Unforeseen(path, TypeName(tag.className).whole);
    held = &*found;
    held->read(in, 1);
    in.Close({.end = tag.end});
  }
  for (const Alternative& alternative : alternatives) alternative.sizes->AddCollection(&alternative == held ? 1 : 0);
}

}  // namespace

Unforeseen::Unforeseen(const std::string& path, const std::string& className)
    : Error(Format("'{}' holds a {}, which it does not in the first entries", path, className)),
      path_(path),
      className_(className) {}

Unforeseen::Unforeseen(const ClassInfo& version)
    : Error(Format("it holds versions of {} with different members", version.name)), version_(&version) {}

bool Unforeseen::AddTo(Findings& findings) const {
  return version_ != nullptr ? findings.versions.emplace(version_->name, version_).second
                             : findings.classes[path_].insert(className_).second;
}

/// The members of a class.
struct Objects::Body {
  /// Throws unless the version, or the checksum that follows in its place, has these members.
  void Expect(Cursor& in, int version, bool mayHaveChecksum) const {
    const std::uint32_t checksum = version <= 0 && mayHaveChecksum ? in.Get<std::uint32_t>() : 0;
    if (checksum != 0 ? checksum == info->checksum : version == info->version) return;
    if (info->name.starts_with("pair<")) return;  // Its checksum depends on how it was spelled.
    const ClassInfo* stored = classes->Find(info->name, checksum != 0 ? -1 : version, checksum);
    if (stored == nullptr) {
      throw Error(
          Format("it holds a version of {} that the file does not describe, or one that is written by code of "
                 "its own",
                 info->name));
    }
    if (!std::ranges::equal(stored->elements, info->elements, &Element::Matches)) throw Unforeseen(*stored);
  }

  void ReadObjects(Cursor& in, std::size_t count) const {
    for (; count > 0; --count) {
      const Frame frame = in.Open();
      Expect(in, frame.version, frame.end ? *frame.end >= in.Position() + 4 : info->version != 0);
      for (const MemberReads& member : members) member.objectWise(in, 1);
      if (frame.end && *frame.end != in.Position()) {
        throw Error(
            Format("a {} is not as the file describes it; it is damaged, or written by code of its own", info->name));
      }
    }
  }

  void ReadMemberWise(Cursor& in, std::size_t count) const {
    for (const MemberReads& member : members) member.memberWise(in, count);
  }

  const Classes* classes;
  const ClassInfo* info;
  std::vector<MemberReads> members;
};

struct Objects::Container {
  Value value;                        ///< Item by item.
  std::shared_ptr<const Body> items;  ///< If they can be streamed member by member.
};

/// Keeps streamer info that is damaged, or whose classes hold themselves, from going on for ever.
class Objects::Nesting {
 public:
  explicit Nesting(Objects& objects) : objects_(&objects) {
    constexpr int kDeepest = 100;
    constexpr std::size_t kMostMade = 100'000;
    if (objects.depth_ >= kDeepest || ++objects.made_ > kMostMade) throw Error("its classes hold themselves");
    ++objects.depth_;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --objects_->depth_; }

 private:
  Objects* objects_;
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
  if (type.head != "pair" || type.arguments.size() != 2)
    throw Error(Format("the file does not describe the class {}", type.whole));
  return pairs_.emplace_back(
      ClassInfo{.name = type.whole,
                .version = 1,
                .elements = {ElementOf("first", type.arguments[0]), ElementOf("second", type.arguments[1])}});
}

std::set<std::string> Objects::ClassesAt(const std::string& path) const {
  const auto found = findings_->classes.find(path);
  return found == findings_->classes.end() ? std::set<std::string>() : found->second;
}

std::shared_ptr<const Objects::Body> Objects::MakeBody(const ClassInfo& info, PlainField& record,
                                                       const std::string& path) {
  const Nesting nesting(*this);
  const bool isPair = info.name.starts_with("pair<");
  hasClasses_ |= !isPair;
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
  const bool isDescribed = item.head == "pair" || classes_->Find(item.whole) != nullptr;
  Value value;
  if (item.stars > 0 || !isDescribed || IsContainer(item)) {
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
  std::vector<Read> members;
  for (const MemberReads& member : body->members) members.push_back(member.objectWise);
  value.read = InTurn(std::move(members));
  return value;
}

MemberReads Objects::AddElement(const Element& element, PlainField& record, const std::string& path) {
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

Value Objects::Pointer(const std::string& declared, const std::string& path) {
  const Nesting nesting(*this);
  hasClasses_ = hasPointers_ = true;
  std::vector<Alternative> alternatives;
  Value value;
  const auto add = [&](const std::string& className) {
    Value held = OfType(className, Format("{}({})", path, className));
    PlainField optional = values_->Collection(std::move(held.field), FieldKind::kOptional);
    alternatives.push_back(
        {.className = className, .sizes = &values_->ColumnOf(optional), .read = std::move(held.read)});
    AddMember(value.field, className, std::move(optional));
  };
  for (const std::string& className : ClassesAt(path)) add(className);
  if (alternatives.empty() && !declared.empty() && !isGuessing_) {
    isGuessing_ = true;
    try {
      add(declared);
    } catch (const Error&) {
      alternatives.clear();  // That class cannot be converted, which only matters if the pointer is ever set.
    }
    isGuessing_ = false;
  }
  if (alternatives.size() == 1) value.field = PlainField(value.field.children.front());
  value.read = [alternatives = std::move(alternatives), path](Cursor& in, std::size_t count) {
    for (; count > 0; --count) ReadPointee(in, in.ReadTag(), alternatives, path);
  };
  return value;
}

Value Objects::List(bool isTList, const std::string& path) {
  Value item = Pointer("", path);
  Value list{.field = values_->Collection(std::move(item.field))};
  list.read = [isTList, sizes = &values_->ColumnOf(list.field), read = std::move(item.read)](Cursor& in,
                                                                                             std::size_t count) {
    for (; count > 0; --count) {
      const Frame frame = in.Open();
      const std::size_t size = ReadListHead(in, frame, isTList);
      for (std::size_t i = 0; i < size; ++i) {
        read(in, 1);
        if (isTList) SkipListOption(in, frame);
      }
      in.Close(frame);
      sizes->AddCollection(size);
    }
  };
  return list;
}

Value Objects::Clones(const std::string& path) {
  hasClasses_ = true;
  const std::set<std::string> found = ClassesAt(path);
  if (found.size() > 1) throw Error("a TClonesArray changes its class");
  PlainField item;
  const auto body = found.empty() ? nullptr : MakeBody(InfoOf(*found.begin()), item, path + "[]");
  Value clones{.field = values_->Collection(std::move(item))};
  clones.read = [body, path, sizes = &values_->ColumnOf(clones.field)](Cursor& in, std::size_t count) {
    for (; count > 0; --count) {
      const Frame frame = in.Open();
      if (frame.version < 3) throw Error("a TClonesArray is of too old a version");
      const bool isMemberWise = (in.ReadObject().bits & (1U << (frame.version == 3 ? 14U : 12U))) != 0;
      in.String();  // Its name.
      const ByteView stated = in.String();
      const ByteView className = stated.substr(0, stated.find(';'));
      if (!body || (className != body->info->name && TypeName(className).whole != body->info->name)) {
        throw Unforeseen(path, TypeName(className).whole);
      }
      const std::size_t size = std::abs(std::int64_t{in.Get<std::int32_t>()});
      in.Take(4);  // The index of the first.
      if (size == 0) {
        in.SkipTo(frame.end);
      } else if (isMemberWise) {
        const auto version = ParseInteger(stated.substr(stated.find(';') + 1));
        if (version) body->Expect(in, static_cast<int>(*version), false);
        body->ReadMemberWise(in, size);
      }
      for (std::size_t i = 0; i < size && !isMemberWise; ++i) {
        if (in.Get<std::uint8_t>() == 0) throw Error("a TClonesArray has a gap");
        body->ReadObjects(in, 1);
      }
      in.Close(frame);
      sizes->AddCollection(size);
    }
  };
  return clones;
}

Value Objects::Reference(bool isArray) {
  constexpr std::uint32_t kHasUuid = 1U << 5U;
  const Value id = values_->Number(code::kUInt);
  Value value;
  if (!isArray) {
    AddMember(value.field, "ref", id.field);
    value.read = [ids = &values_->ColumnOf(id.field)](Cursor& in, std::size_t count) {
      for (; count > 0; --count) {
        const ObjectBits object = in.ReadObject();
        ids->Add(object.id);
        (object.bits & kHasUuid) != 0 ? in.String() : in.Take(2);  // The process that made the object.
      }
    };
    return value;
  }
  const Value name = values_->String();
  const Value size = values_->Number(code::kInt);
  const PlainField ids = values_->Collection(id.field);
  AddMember(value.field, "fName", name.field);
  AddMember(value.field, "fSize", size.field);
  AddMember(value.field, "refs", ids);
  value.read = [readName = name.read, readIds = id.read, counts = &values_->ColumnOf(size.field),
                sizes = &values_->ColumnOf(ids)](Cursor& in, std::size_t count) {
    for (; count > 0; --count) {
      const Frame frame = in.Open();
      in.ReadObject();
      readName(in, 1);
      const std::size_t items = in.Count();
      in.Take(6);  // The index of the first, and the process.
      readIds(in, items);
      counts->Add(static_cast<std::int32_t>(items));
      sizes->AddCollection(items);
      in.Close(frame);
    }
  };
  return value;
}

/// ROOT's classes that are written by code of their own.
std::optional<Value> Objects::BuiltIn(const std::string& className, const std::string& path) {
  static const std::map<ByteView, int> kArrays{
      {"TArrayC", code::kChar},   {"TArrayS", code::kShort}, {"TArrayI", code::kInt},   {"TArrayL", code::kLong},
      {"TArrayL64", code::kLong}, {"TArrayF", code::kFloat}, {"TArrayD", code::kDouble}};
  if (const auto array = kArrays.find(className); array != kArrays.end()) {
    return values_->Sequence(values_->Number(array->second));
  }
  if (className == "TString") return values_->String();
  if (className == "TRef" || className == "TRefArray") return Reference(className == "TRefArray");
  if (className == "TClonesArray") return Clones(path);
  if (className == "TObjArray") return List(false, path);
  if (className == "TList" || className == "THashList" || className == "TSortedList") return List(true, path);

  Value value;
  std::vector<Read> members;
  const auto add = [&](const char* name, Value member) {
    AddMember(value.field, name, std::move(member.field));
    members.push_back(std::move(member.read));
  };
  if (className == "TDatime") {
    add("fDatime", values_->Number(code::kUInt));
  } else if (className == "TObject") {
    members.emplace_back([](Cursor& in, std::size_t) { in.Open(); });
    add("fUniqueID", values_->Number(code::kUInt));
    add("fBits", values_->Number(code::kBits));
  } else {
    return std::nullopt;
  }
  value.read = InTurn(std::move(members));
  return value;
}

}  // namespace sheaf::trees

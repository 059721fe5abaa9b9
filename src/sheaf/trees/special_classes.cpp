// The part of Objects for pointers, and for those of ROOT's classes that are written by code of their own.
#include "sheaf/base/text.hpp"
#include "sheaf/trees/object_body.hpp"

namespace sheaf::trees {
namespace {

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

/// Returns whether the items are streamed member by member.
bool ReadClonesBits(Cursor& in, const Frame& frame) {
  if (frame.version < 3) throw Error("a TClonesArray is of too old a version");
  return (in.ReadObject().bits & (1U << (frame.version == 3 ? 14U : 12U))) != 0;
}

}  // namespace

Value Objects::Pointer(const std::string& declared, const std::string& path) {
  const Nesting nesting(*this);
  hasClasses_ = true;
  std::vector<Alternative> alternatives;
  Value value;
  const auto add = [&](const std::string& className) {
    Value held = OfType(className, Format("{}({})", path, className));
    PlainField optional = values_->Collection(std::move(held.field), PlainField::Kind::kOptional);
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
  isOpen_ |= alternatives.size() != 1 || alternatives.front().className != declared || classes_->IsBase(declared);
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
  isOpen_ |= found.empty();
  PlainField item;
  const auto body = found.empty() ? nullptr : MakeBody(InfoOf(*found.begin()), item, path + "[]");
  Value clones{.field = values_->Collection(std::move(item))};
  clones.read = [body, path, sizes = &values_->ColumnOf(clones.field)](Cursor& in, std::size_t count) {
    for (; count > 0; --count) {
      const Frame frame = in.Open();
      const bool isMemberWise = ReadClonesBits(in, frame);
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

/// Its elements are the upper triangle, row by row.
Value Objects::SymmetricMatrix(const std::string& number, const std::string& path) {
  Value matrix = OfType(Format("TMatrixTBase<{}>", number), path);
  const auto rows = std::ranges::find(matrix.field.children, "fNrows", &PlainField::name);
  if (rows == matrix.field.children.end()) return matrix;  // Not described, so reading one fails.
  const Column* lengths = &values_->CounterOf(*rows);
  const Value element = values_->Number(number == "float" ? code::kFloat : code::kDouble);
  const PlainField elements = values_->Collection(element.field);
  AddMember(matrix.field, "fElements", elements);
  matrix.read = [lengths, sizes = &values_->ColumnOf(elements), readBase = matrix.read, read = element.read](
                    Cursor& in, std::size_t count) {
    for (; count > 0; --count) {
      readBase(in, 1);
      const std::size_t length = lengths->LengthAt(sizes->Collections());
      read(in, length * (length + 1) / 2);
      sizes->AddCollection(length * (length + 1) / 2);
    }
  };
  return matrix;
}

std::optional<Value> Objects::BuiltIn(const std::string& className, const std::string& path) {
  static const std::map<ByteView, int> kArrays{
      {"TArrayC", code::kChar},   {"TArrayS", code::kShort}, {"TArrayI", code::kInt},   {"TArrayL", code::kLong},
      {"TArrayL64", code::kLong}, {"TArrayF", code::kFloat}, {"TArrayD", code::kDouble}};
  if (const auto array = kArrays.find(className); array != kArrays.end()) {
    return values_->Sequence(values_->Number(array->second));
  }
  if (className == "TMatrixTSym<float>") return SymmetricMatrix("float", path);
  if (className == "TMatrixTSym<double>") return SymmetricMatrix("double", path);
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

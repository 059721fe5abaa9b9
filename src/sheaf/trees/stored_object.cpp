#include "sheaf/trees/stored_object.hpp"

#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/types.hpp"

namespace sheaf::trees {
namespace {

/// ROOT's classes that make up a tree. Only these names ever reach ROOT.
bool IsPartOfTree(ByteView name) {
  static const std::set<ByteView> kNames{"TTree",         "TNtuple",  "TNtupleD", "TBranch",      "TBranchElement",
                                         "TBranchObject", "TLeaf",    "TLeafO",   "TLeafB",       "TLeafS",
                                         "TLeafI",        "TLeafL",   "TLeafG",   "TLeafF",       "TLeafD",
                                         "TLeafC",        "TLeafF16", "TLeafD32", "TLeafElement", "TLeafObject"};
  return kNames.contains(name);
}

std::int64_t ReadWhole(Cursor& in, int type) {
  switch (type) {
    case code::kChar:
    case code::kUChar:
    case code::kBool: return in.Get<std::uint8_t>();
    case code::kShort:
    case code::kUShort: return in.Get<std::int16_t>();
    case code::kInt:
    case code::kCounter: return in.Get<std::int32_t>();
    case code::kUInt: return in.Get<std::uint32_t>();
    case code::kLong:
    case code::kULong:
    case code::kLong64:
    case code::kULong64: return in.Get<std::int64_t>();
    default: throw Error(Format("it has a member of type {}", type));
  }
}

std::vector<std::int64_t> ReadCounted(Cursor& in, const Element& element, const StoredObject& object) {
  const auto flag = in.Get<std::uint8_t>();
  int type = element.type - code::kCounted;
  // Before version 10, a branch says here how wide its offsets are.
  if (element.name == "fBasketSeek" && object.version < 10) type = flag == 2 ? code::kLong64 : code::kInt;
  std::vector<std::int64_t> integers;
  for (std::int64_t left = flag == 0 ? 0 : object[element.counter].integer; left > 0; --left) {
    integers.push_back(ReadWhole(in, type));
  }
  return integers;
}

}  // namespace

const StoredObject::Member& StoredObject::operator[](ByteView name) const {
  static const Member kNone;
  const auto found = std::ranges::find(members, name, &Member::name);
  return found == members.end() ? kNone : *found;
}

const StoredObject* StoredObject::Target(ByteView name) const {
  const auto& objects = (*this)[name].objects;
  return objects.empty() ? nullptr : objects.front();
}

TreeRecord::TreeRecord(Cursor in, ByteView className, const Classes& classes) : classes_(&classes) {
  ReadClass(in, className, objects_.emplace_back());
}

const ClassInfo& TreeRecord::InfoOf(ByteView className, int version) {
  const ClassInfo*& info = infos_[{className, version}];
  if (info == nullptr) info = classes_->Find(className, version, 0);
  if (info == nullptr && IsPartOfTree(className)) {
    TypeSet types;
    rootio::AddClass(types, std::string(className));
    for (const auto& [id, bytes] : types) {
      Cursor in(bytes, 0);
      builtIn_.AddOne(in);
    }
    info = builtIn_.Find(className, version, 0);
  }
  if (info == nullptr) throw Error(Format("the file does not describe version {} of {}", version, className));
  return *info;
}

void TreeRecord::ReadClass(Cursor& in, ByteView className, StoredObject& object) {
  constexpr int kDeepest = 300;
  if (className == "TNamed") {
    const Named named = ReadNamed(in);
    object.members.push_back({.name = "fName", .text = named.name});
    object.members.push_back({.name = "fTitle", .text = named.title});
    return;
  }
  if (++depth_ > kDeepest) throw Error("its branches are nested too deeply");
  const Frame frame = in.Open();
  if (className == "TBranch" || className == "TLeafObject") object.version = frame.version;
  const bool isLeaf = className.starts_with("TLeaf") && className != "TLeaf" && className != "TLeafObject";
  if (className == "TBranchClones") {
    ReadClass(in, "TNamed", object);
  } else if (className == "TTreeIndex") {
    const Frame base = in.Open();
    in.SkipTo(base.end);
    for (const char* name : {"fMajorName", "fMinorName"}) object.members.push_back({.name = name, .text = in.String()});
  } else if (isLeaf) {
    ReadClass(in, "TLeaf", object);
  } else if (!className.starts_with("TAtt")) {
    for (const Element& element : InfoOf(className, frame.version).elements) {
      ReadMember(in, element, object);
      // Nothing later matters, and a user's own class of tree may go on with anything.
      if (element.name == "fTreeIndex" || (element.isBase && classes_->Inherits(element.name, "TTree"))) break;
    }
  }
  in.SkipTo(frame.end);
  --depth_;
}

void TreeRecord::ReadMember(Cursor& in, const Element& element, StoredObject& object) {
  if (element.isBase) {
    ReadClass(in, element.name, object);
    return;
  }
  StoredObject::Member member{.name = element.name};
  if (element.type == code::kDouble || element.type == code::kFloat) {
    constexpr double kLargest = 1e18;
    member.real = element.type == code::kDouble ? in.Get<double>() : in.Get<float>();
    if (member.real >= 0 && member.real < kLargest) member.integer = static_cast<std::int64_t>(member.real);
  } else if (element.type < code::kCounted) {
    member.integer = ReadWhole(in, element.type);
  } else if (element.type < code::kObject) {
    member.integers = ReadCounted(in, element, object);
  } else if (element.type == code::kTString) {
    member.text = in.String();
  } else if (element.type == code::kObjectPointer || element.type == code::kAnyPointer) {
    member.objects.push_back(ReadPointer(in));
  } else if (element.typeName.starts_with("TArray")) {
    member.integer = static_cast<std::int64_t>(in.Count());
    in.Take(member.integer, element.typeName == "TArrayD" ? 8 : 4);
  } else {
    const Frame frame = in.Open();
    if (element.typeName == "TObjArray") {
      for (std::size_t left = ReadListHead(in, frame, false); left > 0; --left) {
        member.objects.push_back(ReadPointer(in));
      }
    } else if (element.typeName == "ROOT::TIOFeatures" && frame.end) {
      member.integer = in.At(*frame.end - 1).Get<std::uint8_t>();
    }
    in.SkipTo(frame.end);
  }
  object.members.push_back(std::move(member));
}

const StoredObject* TreeRecord::ReadPointer(Cursor& in) {
  const Tag tag = in.ReadTag();
  if (tag.kind != Tag::Kind::kObject) {
    const auto found = byPosition_.find(tag.position);
    return found == byPosition_.end() ? nullptr : found->second;
  }
  const ByteView name = tag.className;
  StoredObject& object = objects_.emplace_back(StoredObject{.className = name, .position = in.Position()});
  byPosition_[tag.position] = &object;
  if (name.starts_with("TBranch") || name.starts_with("TLeaf") || name == "TTreeIndex") ReadClass(in, name, object);
  in.SkipTo(tag.end);
  return &object;
}

}  // namespace sheaf::trees

#include "sheaf/trees/branch_plan.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf::trees {
namespace {

/// What a TBranchElement is to the object that was split.
constexpr int kOwnStreamerRole = -1, kBaseRole = 1, kMemberRole = 2, kClonesRole = 3, kContainerRole = 4;

constexpr const char* kElsewhere = "its baskets are in another file";

bool HoldsCollection(const Branch& branch) { return branch.role == kClonesRole || branch.role == kContainerRole; }

/// A writer leaves out a member by disabling its branch.
bool WasNeverFilled(const Branch& branch) {
  return branch.entries == 0 && std::ranges::all_of(branch.parts, WasNeverFilled);
}

int CodeOfLeaf(const Leaf& leaf) {
  using namespace code;
  static const std::map<ByteView, std::pair<int, int>> kCodes{
      {"TLeafO", {kBool, kBool}},          {"TLeafB", {kChar, kUChar}},        {"TLeafS", {kShort, kUShort}},
      {"TLeafI", {kInt, kUInt}},           {"TLeafL", {kLong, kULong}},        {"TLeafG", {kLong, kULong}},
      {"TLeafF", {kFloat, kFloat}},        {"TLeafF16", {kFloat16, kFloat16}}, {"TLeafD", {kDouble, kDouble}},
      {"TLeafD32", {kDouble32, kDouble32}}};
  const auto found = kCodes.find(leaf.className);
  if (found == kCodes.end()) throw Error(Format("leaves of the class {} are not known", leaf.className));
  return leaf.isUnsigned ? found->second.second : found->second.first;
}

/// The fixed dimensions in a title like "x[n][3][4]". Some writers put other things there; then there is one.
std::vector<std::size_t> FixedDimensions(const Leaf& leaf) {
  if (leaf.length < 1) throw Error(Format("'{}' has the length {}", leaf.name, leaf.length));
  const std::string& title = leaf.title;
  std::vector<std::size_t> dimensions;
  std::int64_t product = 1;
  for (std::size_t open = title.find('['); open != std::string::npos; open = title.find('[', open + 1)) {
    const auto size = ParseInteger(title.substr(open + 1, title.find(']', open) - open - 1));
    if (!size || *size < 1 || *size > leaf.length / product) continue;
    dimensions.push_back(*size);
    product *= *size;
  }
  if (product == leaf.length) return dimensions;
  return {static_cast<std::size_t>(leaf.length)};
}

ByteView WithoutDimensions(ByteView name) { return name.substr(0, name.find('[')); }

/// ROOT gives the members of a member no branch above them, only names like "parent.member.x". Returns those between.
std::vector<std::string> MembersBetween(const Branch& parent, const Branch& part) {
  ByteView name = WithoutDimensions(part.name);
  std::string prefix(WithoutDimensions(parent.name));
  if (!prefix.ends_with('.')) prefix += '.';
  if (name.starts_with(prefix)) {
    name.remove_prefix(prefix.size());
  } else if (const std::size_t dot = prefix.rfind('.', prefix.size() - 2); dot != std::string::npos) {
    // The members of a base may leave out its name.
    if (name.starts_with(ByteView(prefix).substr(0, dot + 1))) name.remove_prefix(dot + 1);
  }
  std::vector<std::string> members;
  for (std::size_t dot = name.find('.'); dot != ByteView::npos; dot = name.find('.')) {
    members.emplace_back(name.substr(0, dot));
    name.remove_prefix(dot + 1);
  }
  return members;
}

}  // namespace

BranchPlan::BranchPlan(const Tree& tree, const Branch& top, const Classes& classes, const Findings& findings)
    : tree_(&tree), objects_(classes, findings, values_), field_(Convert(top)) {
  field_.description = top.title;
}

PlainField BranchPlan::Convert(const Branch& branch) {
  const bool isElement = branch.kind == "TBranchElement";
  if (!isElement && branch.kind != "TBranch" && branch.kind != "TBranchObject") {
    throw Error(Format("'{}' is a {}, which cannot be converted", branch.name, branch.kind));
  }
  if (isElement && (HoldsCollection(branch) || !branch.parts.empty())) return ConvertSplit(branch);
  if (branch.parts.empty()) return branch.kind == "TBranch" ? ConvertLeaves(branch) : ConvertObject(branch);

  // A folder, or an object that was split before there was streamer info.
  PlainField record;
  if (branch.kind == "TBranch" && !branch.leaves.empty()) AddMember(record, branch.name, ConvertLeaves(branch));
  for (const Branch& part : branch.parts) {
    const bool isPrefixed = part.name.starts_with(branch.name + ".");
    AddMember(record, part.name.substr(isPrefixed ? branch.name.size() + 1 : 0), Convert(part));
  }
  return record;
}

void BranchPlan::AddStream(Stream stream) {
  const Branch& branch = *stream.branch;
  if (branch.isInAnotherFile) throw Error(kElsewhere);
  if (branch.entries != tree_->entries) {
    throw Error(Format("it has {} of the tree's {} entries", branch.entries, tree_->entries));
  }
  if (!branch.hasSoundBaskets) throw Error(Format("the baskets of '{}' are not all there", branch.name));
  streams_.push_back(std::move(stream));
}

Value BranchPlan::ConvertLeaf(const Leaf& leaf) {
  if (leaf.className != "TLeafC") {
    return values_.Array(values_.Number(CodeOfLeaf(leaf), FindRange(leaf.title, 10)), FixedDimensions(leaf));
  }
  Value text = values_.String();
  // Some versions of ROOT store nothing for an empty one.
  text.read = [read = text.read, sizes = &values_.ColumnOf(text.field)](Cursor& in, std::size_t count) {
    in.Left() > 0 ? read(in, count) : sizes->AddCollection(0);
  };
  return text;
}

const Column& BranchPlan::CounterOf(const Leaf& leaf) {
  const auto holder = tree_->branchOfLeaf.find(leaf.counter);
  if (holder != tree_->branchOfLeaf.end() && holder->second->kind == "TBranch" && !begun_.contains(holder->second)) {
    ConvertLeaves(*holder->second);
  }
  if (!leaves_.contains(leaf.counter)) throw Error(Format("the counter of '{}' cannot be read", leaf.name));
  return values_.CounterOf(leaves_.at(leaf.counter));
}

PlainField BranchPlan::ConvertLeaves(const Branch& branch) {
  constexpr std::size_t kMostBranches = 1000;  // Counters may have counters.
  if (begun_.insert(&branch); begun_.size() > kMostBranches) throw Error("it has too many counters");
  PlainField record;
  std::vector<Read> reads;
  std::size_t storedSize = 0;
  bool isFixed = true;
  for (const Leaf& leaf : branch.leaves) {
    Value value = ConvertLeaf(leaf);
    if (leaf.counter != 0 && leaf.className != "TLeafC") {
      value.field = values_.Collection(std::move(value.field));
      Column* sizes = &values_.ColumnOf(value.field);
      const auto counter = tree_->branchOfLeaf.find(leaf.counter);
      if (counter != tree_->branchOfLeaf.end() && counter->second->isInAnotherFile) throw Error(kElsewhere);
      if (branch.leaves.size() == 1 && branch.storesStarts) {
        AddStream({.branch = &branch,
                   .kind = Stream::Kind::kArrays,
                   .read = value.read,
                   .storedSize = value.storedSize,
                   .sizes = sizes});
        return value.field;
      }
      value.storedSize = 0;
      value.read = [sizes, lengths = &CounterOf(leaf), read = value.read](Cursor& in, std::size_t /*one*/) {
        const std::size_t length = lengths->LengthAt(sizes->Collections());
        read(in, length);
        sizes->AddCollection(length);
      };
    }
    isFixed &= value.storedSize > 0;
    storedSize += value.storedSize;
    reads.push_back(std::move(value.read));
    AddMember(record, leaf.name, std::move(value.field));
    leaves_[leaf.id] = record.children.back();
  }
  if (reads.empty()) return record;
  Stream stream{.branch = &branch,
                .read = reads.size() == 1 ? reads.front() : InTurn(reads),
                .storedSize = isFixed ? storedSize : 0};
  AddStream(std::move(stream));
  return reads.size() == 1 ? record.children.front() : record;
}

PlainField BranchPlan::ConvertObject(const Branch& branch) {
  Value value;
  if (branch.element >= 0) {
    AddPart(branch, ElementOf(branch), value.field, nullptr);
    return value.field.children.size() == 1 ? value.field.children.front() : value.field;
  }
  if (branch.element < -1 && branch.baskets.empty()) return value.field;  // Split into no members.
  if (branch.kind == "TBranchElement" && branch.role != kOwnStreamerRole) {
    value = objects_.OfEntry(branch.className, branch.classVersion, branch.checksum);
  } else {
    value = objects_.OfType(branch.className, "");
  }
  if (branch.kind == "TBranchObject" && !branch.leaves.empty() && branch.leaves.front().namesClass) {
    value.read = [read = value.read, declared = branch.className](Cursor& in, std::size_t /*one*/) {
      const ByteView held = in.Take(in.Get<std::uint8_t>());
      if (held != declared) throw Error(Format("it holds a {} instead of a {}", held, declared));
      in.Take(1);
      read(in, 1);
    };
  }
  AddStream({.branch = &branch, .read = std::move(value.read)});
  return value.field;
}

PlainField BranchPlan::ConvertSplit(const Branch& branch) {
  PlainField record;
  if (!HoldsCollection(branch)) {
    AddParts(branch, record, nullptr);
    return record;
  }
  PlainField collection = values_.Collection({});
  Column* sizes = &values_.ColumnOf(collection);
  const auto readSizes = [sizes](Cursor& in, std::size_t count) {
    for (; count > 0; --count) sizes->AddCollection(in.Count());
  };
  AddStream({.branch = &branch, .read = readSizes, .storedSize = 4});
  AddParts(branch, collection.children.front(), sizes);
  return collection;
}

const Element& BranchPlan::ElementOf(const Branch& part) {
  const ClassInfo& info = objects_.InfoOf(part.className, part.classVersion, part.checksum);
  const ByteView name = WithoutDimensions(part.name);
  const auto isNamed = [&](const Element& element) { return name.substr(name.rfind('.') + 1) == element.name; };
  // The index counts elements that the writer had only in memory too, so the name goes first.
  const auto index = static_cast<std::size_t>(part.element);
  const bool isListed = index < info.elements.size();
  if (isListed && (isNamed(info.elements[index]) || part.role == kBaseRole)) return info.elements[index];
  if (const auto named = std::ranges::find_if(info.elements, isNamed); named != info.elements.end()) return *named;
  if (info.isMissing) throw Error(Format("the file does not describe the class {}", info.name));
  if (!isListed) throw Error(Format("the class {} has no member for '{}'", info.name, part.name));
  return info.elements[index];
}

void BranchPlan::AddParts(const Branch& parent, PlainField& record, Column* sizes) {
  for (const Branch& part : parent.parts) {
    if (part.kind != "TBranchElement" || part.element < 0) {
      if (sizes != nullptr) throw Error(Format("'{}' is no member of the items of '{}'", part.name, parent.name));
      AddMember(record, part.name, Convert(part));
      continue;
    }
    if (tree_->entries > 0 && WasNeverFilled(part)) continue;
    PlainField* holder = &record;
    for (const std::string& member : MembersBetween(parent, part)) {
      const bool goesOn = !holder->children.empty() && holder->children.back().name == FieldNameOf(member) &&
                          holder->children.back().kind >= PlainField::Kind::kPair;
      if (!goesOn) AddMember(*holder, member, {});
      holder = &holder->children.back();
    }
    if (part.className.starts_with("pair<") && holder->children.empty()) holder->kind = PlainField::Kind::kPair;
    AddPart(part, ElementOf(part), *holder, sizes);
  }
}

void BranchPlan::AddPart(const Branch& part, const Element& element, PlainField& record, Column* sizes) {
  const bool isEmpty = (part.role == kBaseRole || part.role == kMemberRole) && part.baskets.empty();
  if (part.parts.empty() && !HoldsCollection(part) && !isEmpty) {
    const bool isBitset = TypeName(element.typeName).head == "bitset";
    if (isBitset && objects_.IsLostBitset(part.name)) {
      AddStream({.branch = &part, .read = [](Cursor& /*in*/, std::size_t /*count*/) {}});  // It must stay empty.
      return;
    }
    const MemberReads reads = objects_.AddElement(element, record, part.name);
    const Read& read = sizes == nullptr ? reads.objectWise : reads.memberWise;
    AddStream({.branch = &part,
               .kind = sizes == nullptr ? Stream::Kind::kValues : Stream::Kind::kItems,
               .read = isBitset ? Objects::WatchBitset(read, part.name) : read,
               .storedSize = reads.storedSize,
               .sizes = sizes});
  } else if (sizes != nullptr) {
    throw Error(Format("'{}' is split inside a collection that is split", part.name));
  } else if (element.isBase && !HoldsCollection(part)) {
    AddParts(part, record, nullptr);
  } else {
    PlainField member = ConvertSplit(part);
    member.description = element.title;
    AddMember(record, element.isBase ? "items" : element.name, std::move(member));
  }
}

}  // namespace sheaf::trees

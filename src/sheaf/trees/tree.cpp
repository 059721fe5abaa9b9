#include "sheaf/trees/tree.hpp"

#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/trees/stored_object.hpp"

namespace sheaf::trees {
namespace {

Leaf ToLeaf(const StoredObject* stored) {
  if (stored == nullptr || !stored->className.starts_with("TLeaf")) throw Error("a branch has a leaf that is none");
  const StoredObject& leaf = *stored;
  const StoredObject* counter = leaf.Target("fLeafCount");
  return {.className = std::string(leaf.className),
          .name = std::string(leaf["fName"].text),
          .title = std::string(leaf["fTitle"].text),
          .length = leaf["fLen"].integer == 0 ? 1 : leaf["fLen"].integer,
          .isUnsigned = leaf["fIsUnsigned"].integer != 0,
          .namesClass = leaf["fVirtual"].integer != 0 || leaf.version == 1 || leaf.version == 3,
          .id = leaf.position,
          .counter = counter == nullptr ? 0 : counter->position};
}

class BranchLister {
 public:
  explicit BranchLister(Cursor record) : record_(record) {}

  std::vector<Branch> PartsOf(const StoredObject& parent, int depth = 0) {
    constexpr int kDeepest = 100;
    std::vector<Branch> parts;
    for (const StoredObject* part : parent["fBranches"].objects) {
      if (part == nullptr) continue;
      if (!part->className.starts_with("TBranch")) throw Error(Format("a {} stands for a branch", part->className));
      if (!seen_.insert(part).second || depth > kDeepest) throw Error("its branches hold each other");
      parts.push_back(ToBranch(*part));
      parts.back().parts = PartsOf(*part, depth + 1);
    }
    return parts;
  }

 private:
  Branch ToBranch(const StoredObject& stored) const {
    const bool isElement = stored.className == "TBranchElement";
    Branch branch{.kind = std::string(stored.className),
                  .name = std::string(stored["fName"].text),
                  .title = std::string(stored["fTitle"].text),
                  .entries = static_cast<std::uint64_t>(stored["fEntries"].integer),
                  .isInAnotherFile = !stored["fFileName"].text.empty(),
                  .storesStarts = stored["fEntryOffsetLen"].integer > 0 && stored["fIOFeatures"].integer == 0,
                  .className = std::string(stored["fClassName"].text),
                  .itemClassName = std::string(stored["fClonesName"].text),
                  .classVersion = static_cast<int>(stored["fClassVersion"].integer),
                  .checksum = static_cast<std::uint32_t>(stored["fCheckSum"].integer),
                  .element = isElement ? static_cast<int>(stored["fID"].integer) : -1,
                  .role = static_cast<int>(stored["fType"].integer)};
    for (const StoredObject* leaf : stored["fLeaves"].objects) branch.leaves.push_back(ToLeaf(leaf));
    branch.hasSoundBaskets = ListBaskets(stored, branch);
    return branch;
  }

  /// Baskets of no entries are left out.
  bool ListBaskets(const StoredObject& stored, Branch& branch) const {
    const auto& firsts = stored["fBasketEntry"].integers;
    const auto& offsets = stored["fBasketSeek"].integers;
    const auto& sizes = stored["fBasketBytes"].integers;
    const auto& inRecord = stored["fBaskets"].objects;
    // The basket that was still open when the tree was written.
    const auto open = static_cast<std::size_t>(stored["fWriteBasket"].integer);
    const std::size_t listed = std::min({firsts.size(), offsets.size(), sizes.size()});
    std::uint64_t next = 0;
    for (std::size_t i = 0; i <= open && i < listed && next < branch.entries; ++i) {
      const std::uint64_t last = i < open && i + 1 < listed ? firsts[i + 1] : branch.entries;
      if (static_cast<std::uint64_t>(firsts[i]) != next || last < next) return false;
      if (last == next) continue;
      BasketPlace place{.first = std::exchange(next, last), .last = last};
      if (i < open && offsets[i] != 0) {
        place.stored = {.offset = static_cast<std::uint64_t>(offsets[i]),
                        .length = static_cast<std::uint32_t>(sizes[i])};
      } else if (i < inRecord.size() && inRecord[i] != nullptr && inRecord[i]->className == "TBasket") {
        Cursor in = record_.At(inRecord[i]->position);
        place.inRecord = in.Take(in.Left());
      } else {
        return false;
      }
      branch.baskets.push_back(place);
    }
    return next >= branch.entries;
  }

  Cursor record_;
  std::set<const StoredObject*> seen_;
};

void IndexLeaves(const std::vector<Branch>& branches, std::map<std::size_t, const Branch*>& index) {
  for (const Branch& branch : branches) {
    for (const Leaf& leaf : branch.leaves) index[leaf.id] = &branch;
    IndexLeaves(branch.parts, index);
  }
}

}  // namespace

Tree::Tree(const Key& key, Bytes payload, const Classes& classes) : record(std::move(payload)) {
  try {
    const Cursor in(record, key.headerSize);
    const TreeRecord stored(in, key.className, classes);
    const StoredObject& tree = stored.Top();
    if (tree["fEntries"].name.empty() || tree["fBranches"].name.empty() || tree["fEntries"].integer < 0) {
      throw Error("it lacks its entries or its branches");
    }
    title = tree["fTitle"].text;
    entries = tree["fEntries"].integer;
    unzippedBytes = tree["fTotBytes"].integer;
    if (!tree["fWeight"].name.empty()) weight = tree["fWeight"].real;
    const StoredObject* index = tree.Target("fTreeIndex");
    hasIndex = index != nullptr || tree["fIndex"].integer > 0;
    if (index != nullptr) {
      indexMajor = (*index)["fMajorName"].text;
      indexMinor = (*index)["fMinorName"].text;
    }
    branches = BranchLister(in).PartsOf(tree);
  } catch (const Error& error) {
    throw Error(Format("the description of the tree is damaged: {}", error.what()));
  }
  IndexLeaves(branches, branchOfLeaf);
}

}  // namespace sheaf::trees

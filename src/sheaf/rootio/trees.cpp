#include "sheaf/rootio/trees.hpp"

#include <TBranch.h>
#include <TDirectory.h>
#include <TError.h>
#include <TFriendElement.h>
#include <THashList.h>
#include <TKey.h>
#include <TLeaf.h>
#include <TTree.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace sheaf::rootio {
namespace {

/// Names the tables that ROOT keeps to itself.
struct BasketTables : TBranch {
  using TBranch::fBasketSeek;
  using TBranch::fDirectory;
  using TBranch::fWriteBasket;
};
struct FolderTables : TDirectory {
  using TDirectory::fList;
};

void DropEmptyBasketsOf(TObjArray& branches) {
  for (TBranch* branch : TRangeDynCast<TBranch>(branches)) {
    if (branch == nullptr) continue;
    DropEmptyBasketsOf(*branch->GetListOfBranches());
    Long64_t* const firsts = branch->GetBasketEntry();
    Int_t* const sizes = branch->GetBasketBytes();
    Long64_t* const offsets = branch->*&BasketTables::fBasketSeek;
    // The basket that was open when the tree was written. It may lie in the tree's own record.
    Int_t& last = branch->*&BasketTables::fWriteBasket;
    if (last >= branch->GetMaxBaskets()) continue;
    TObjArray& loaded = *branch->GetListOfBaskets();
    Int_t kept = 0;
    for (Int_t i = 0; i <= last; ++i) {
      const bool isEmpty = i < last && firsts[i] == firsts[i + 1];
      if (!isEmpty && kept++ == i) continue;
      TObject* basket = i < loaded.GetSize() ? loaded.RemoveAt(i) : nullptr;
      if (isEmpty) {
        delete basket;
        continue;
      }
      firsts[kept - 1] = firsts[i];
      sizes[kept - 1] = sizes[i];
      offsets[kept - 1] = offsets[i];
      if (basket != nullptr) loaded.AddAt(basket, kept - 1);
    }
    last = kept - 1;
  }
}

/// ROOT opens the file that a branch names unless the branch has a folder. So it gets one, in which it finds nothing.
void CutOffOtherFiles(TObjArray& branches, TDirectory* folder) {
  constexpr Long64_t kPastAnyEnd = Long64_t{1} << 60U;
  for (TBranch* branch : TRangeDynCast<TBranch>(branches)) {
    if (branch == nullptr) continue;
    CutOffOtherFiles(*branch->GetListOfBranches(), folder);
    if (*branch->GetFileName() == '\0') continue;
    branch->*& BasketTables::fDirectory = folder;
    std::fill_n(branch->*&BasketTables::fBasketSeek, branch->GetMaxBaskets(), kPastAnyEnd);
  }
}

/// Deletes those of a list's items that `isDropped` accepts.
template <typename Item, typename Test>
void DropFrom(TList* list, const Test& isDropped) {
  if (list == nullptr) return;
  std::vector<Item*> dropped;
  for (Item* item : TRangeDynCast<Item>(list)) {  // NOLINT(misc-const-correctness): it is kept to be removed.
    if (item != nullptr && isDropped(*item)) dropped.push_back(item);
  }
  for (Item* item : dropped) delete list->Remove(item);
}

void Mend(TTree& tree) {
  DropEmptyBasketsOf(*tree.GetListOfBranches());
  CutOffOtherFiles(*tree.GetListOfBranches(), tree.GetDirectory());
  DropFrom<TFriendElement>(tree.GetListOfFriends(), [&](const TFriendElement& other) {
    if (*other.GetTitle() == '\0') return false;  // The title is its file.
    ::Warning("sheaf", "the friend '%s' of '%s' is in another file, which is not opened", other.GetName(),
              tree.GetName());
    return true;
  });
}

/// A folder's list of what is in memory. ROOT adds each tree and folder to it as soon as it has read them.
class MendingList final : public THashList {
 public:
  MendingList() : THashList(100, 50) { UseRWLock(); }

  using THashList::AddLast;
  void AddLast(TObject* object) override {
    if (auto* folder = dynamic_cast<TDirectory*>(object)) MendTreesOf(*folder);
    if (auto* tree = dynamic_cast<TTree*>(object); tree != nullptr && !IsChainClass(tree->ClassName())) Mend(*tree);
    THashList::AddLast(object);
  }
};

}  // namespace

void MendTreesOf(TDirectory& folder) {
  TList*& list = folder.*&FolderTables::fList;
  if (list == nullptr || dynamic_cast<MendingList*>(list) != nullptr) return;
  TList* former = std::exchange(list, new MendingList);
  list->AddAll(former);
  former->Clear("nodelete");
  delete former;
  DropFrom<TKey>(folder.GetListOfKeys(), [](const TKey& key) { return IsChainClass(key.GetClassName()); });
}

TBranch* CounterOf(TBranch& branch) {
  if (branch.IsA() != TBranch::Class()) return nullptr;
  for (const TLeaf* leaf : TRangeDynCast<TLeaf>(branch.GetListOfLeaves())) {
    const TLeaf* counter = leaf == nullptr ? nullptr : leaf->GetLeafCount();
    if (counter != nullptr && counter->GetBranch() != &branch) return counter->GetBranch();
  }
  return nullptr;
}

bool IsChainClass(std::string_view className) {
  return className == "TChain" || className == "TProofChain" || className == "TTreeSQL";
}

}  // namespace sheaf::rootio

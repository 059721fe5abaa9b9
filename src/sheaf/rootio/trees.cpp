#include "sheaf/rootio/trees.hpp"

#include <TBranch.h>
#include <TTree.h>

namespace sheaf::rootio {
namespace {

/// Names the tables that ROOT keeps to itself.
struct BasketTables : TBranch {
  using TBranch::fBasketSeek;
  using TBranch::fWriteBasket;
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

}  // namespace

void DropEmptyBaskets(TTree& tree) { DropEmptyBasketsOf(*tree.GetListOfBranches()); }

}  // namespace sheaf::rootio

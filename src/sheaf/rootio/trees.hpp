#pragma once

class TTree;

namespace sheaf::rootio {

/// Makes a tree that was just read forget its baskets of no entries. ROOT takes the entry that follows such a basket
/// from it, and so gives an earlier entry's value.
void DropEmptyBaskets(TTree& tree);

}  // namespace sheaf::rootio

#pragma once

#include <string_view>

class TBranch;
class TDirectory;
class TTree;

namespace sheaf::rootio {

/// Mends each tree that ROOT reads from this folder or one below it, from now on.
///
/// - It forgets its baskets of no entries. ROOT takes the entry that follows such a basket from it, and so gives an
///   earlier entry's value.
/// - It leads to no other file: friends in other files are dropped with a warning, baskets in other files cannot be
///   read, and stored chains are not found.
void MendTreesOf(TDirectory& folder);

/// The other branch that counts the array of a plain one, or null.
TBranch* CounterOf(TBranch& branch);
/// Whether a key of this class holds a tree that is only a list of other places.
bool IsChainClass(std::string_view className);

}  // namespace sheaf::rootio

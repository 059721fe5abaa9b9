#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sheaf/base/bytes.hpp"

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

void DropFriends(TTree& tree);
/// Whether the branch, a part of it or the counter of its array keeps its baskets in another file.
bool IsInAnotherFile(TBranch& branch);
/// The other branch that counts the array of a plain one, or null.
TBranch* CounterOf(TBranch& branch);
/// Makes the branch, its parts and its counter read an entry from the file again. Returns the baskets that hold it.
std::vector<Span> ForgetBaskets(TBranch& branch, std::int64_t entry);
/// Whether a key of this class holds a tree that is only a list of other places.
bool IsChainClass(std::string_view className);

}  // namespace sheaf::rootio

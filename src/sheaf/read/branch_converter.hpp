#pragma once

#include <functional>
#include <memory>
#include <string>

class TBranch;

namespace ROOT {
class RFieldBase;
}

namespace sheaf {

/// How a top-level TTree branch becomes a field.
struct BranchConverter {
  std::unique_ptr<ROOT::RFieldBase> field;
  /// Called after the branch has read an entry, with a value of the field. Returns where the entry's value is: there,
  /// or in the branch's own object. It holds what the branch points to, so it must outlive the tree.
  std::function<void*(void* value)> fetch;
};

/// Numbers keep their type, fixed arrays become std::array, counted arrays std::vector, C strings std::string, and leaf
/// lists untyped records. Classes are split where RNTuple can, and streamed where it cannot.
/// Throws Error with the reason if there is no such field.
BranchConverter ConvertBranch(TBranch& branch);

}  // namespace sheaf

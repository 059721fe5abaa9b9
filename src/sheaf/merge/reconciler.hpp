#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sheaf/merge/field_match.hpp"

namespace sheaf::merge {

/// For each projected field at any depth, its source.
std::map<std::string, std::string> ListProjections(const FieldTree& top);
/// Makes projected fields ordinary ones, and drops the fields that only carried them.
void Flatten(FieldTree& top);

/// Finds the fields of a merge, input by input. Where they differ only in spelling or order, the first input decides.
class Reconciler {
 public:
  /// What becomes of a field that an input lacks.
  enum class Lacking : std::uint8_t { kRefused, kKept, kLeftOut };

  Reconciler(Lacking lacking, bool isCompressed) : lacking_(lacking), isCompressed_(isCompressed) {}

  /// Throws Error, naming both inputs, unless it fits the earlier ones.
  void Add(FieldTree top, const std::string& input);
  FieldTree Finish();
  const std::set<std::string>& LeftOut() const { return leftOut_; }

 private:
  void Merge(FieldTree& known, const FieldTree& other, const std::string& path);
  void MergeChildren(FieldTree& known, const FieldTree& other, const std::string& path);
  void MergeEncodings(FieldTree& known, const FieldTree& other) const;
  const std::string& OwnerOf(std::string path) const;

  Lacking lacking_;
  bool isCompressed_;
  FieldTree top_;
  std::string input_;
  std::map<std::string, std::string> owners_;  ///< The input that brought a field. That of the top is the first.
  std::set<std::string> leftOut_;
};

}  // namespace sheaf::merge

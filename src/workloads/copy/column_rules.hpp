#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sheaf/read/merging.hpp"

namespace sheaf::workloads {

/// What a copy takes of one dataset in one input.
struct ColumnChoice {
  std::vector<std::string> columns;
  std::map<std::string, std::string> names;  ///< As in Reshaping.

  /// The name under which a column meets those of other inputs.
  std::string NameOf(const std::string& column) const;
};

/// The branches whose usual name as a field is that of another, as with `a.b` beside `a_b`.
std::set<std::string> FindClashing(const std::vector<std::string>& columns);
/// Gives each branch whose name cannot be a field's the same name in all inputs, and one that no other has in any.
/// Returns those that needed underscores for that.
std::map<std::string, std::string> SeparateNames(std::vector<ColumnChoice>& choices);

/// The items of --columns, --drop and --rename. It notes which of them have matched.
class ColumnRules {
 public:
  /// Throws UsageError for an item that is malformed.
  ColumnRules(const std::vector<std::string>& columns, const std::vector<std::string>& drops,
              const std::vector<std::string>& renames);

  /// Whether an item of --columns names no dataset.
  bool ChoosesAnywhere() const;
  /// Whether a dataset, object or folder is left out whole. A folder's name ends with a slash.
  bool Drops(const std::string& name);
  bool DropsWeight(const std::string& dataset);
  /// Those that are `clashing` in any input do not go by their usual names.
  ColumnChoice Choose(const std::string& dataset, const Outline& outline, const std::set<std::string>& clashing);
  /// Call it after Choose, as an item renames a dataset only if it renames no column.
  std::string Rename(const std::string& dataset);

  struct Unused {
    std::string message;
    bool isChoice = false;
  };
  /// `columns` are those of each dataset, for the messages.
  std::vector<Unused> ListUnused(const std::map<std::string, std::vector<std::string>>& columns) const;

 private:
  struct Rule {
    std::string text;                  ///< As it was given, without a new name.
    std::optional<std::string> scope;  ///< A pattern of datasets.
    std::string pattern;
    std::string newName;
    bool isUsed = false;

    explicit Rule(std::string given);
    /// Its pattern, if it is meant for this dataset.
    std::optional<std::string> PatternFor(const std::string& dataset, const std::vector<std::string>& columns) const;
  };

  std::map<std::string, std::string> NewNames(const std::string& dataset, const std::vector<std::string>& columns);

  std::vector<Rule> choices_;
  std::vector<Rule> drops_;
  std::vector<Rule> renames_;
};

}  // namespace sheaf::workloads

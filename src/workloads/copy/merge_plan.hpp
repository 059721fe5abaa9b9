#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sheaf/read/merging.hpp"
#include "workloads/copy/column_rules.hpp"
#include "workloads/copy/copy.hpp"

namespace sheaf::workloads {

/// One dataset of a copy, across the inputs that have it.
struct MergedDataset {
  struct Part {
    std::size_t input = 0;
    std::uint64_t entries = 0;
    std::size_t choice = 0;
    std::size_t variant = 0;  ///< The first part that has the same fields.
  };

  std::string name;
  std::string newName;
  Reshaping reshaping;  ///< Without the names, which belong to a choice.
  std::vector<ColumnChoice> choices;
  std::vector<Part> parts;  ///< Those without entries only if there are no others.
};

struct MergePlan {
  struct Input {
    std::string path;
    std::string version;
    std::uint64_t bytes = 0;
    bool hasObjects = false;  ///< Or folders.
    bool isSkipped = false;
    std::uint64_t entries = 0;  ///< Of its longest dataset.
  };

  std::vector<Input> inputs;
  std::vector<MergedDataset> datasets;
  Omissions omissions;
  TeamInputs opener;  ///< Opens the versions that were planned. Call its Finish when the work is done.

  Source Open(const MergedDataset& dataset, const MergedDataset::Part& part) const;
};

/// Collective. The ranks share the work of looking into the inputs, and all get the same plan or the same error. To
/// skip bad inputs, they read all that is to be copied. Warns of whatever the copy will lack or gain.
MergePlan PlanMerge(const Team& team, const CopyJob& job);

}  // namespace sheaf::workloads

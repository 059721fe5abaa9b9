#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/source.hpp"
#include "workloads/common/remaining.hpp"
#include "workloads/common/team.hpp"
#include "workloads/common/team_inputs.hpp"

namespace sheaf::workloads {

struct InputRequest {
  std::vector<std::string> paths;
  std::vector<std::string> datasets;  ///< None means all.
  std::vector<std::string> columns;   ///< Names or patterns; none means all.
  /// If set, a dataset's inputs must agree on the schema of a copy with this compression.
  std::optional<std::uint32_t> compression;
  bool wantsOneDataset = false;
  bool takesOtherFields = false;
  ReadOptions options;
};

/// One dataset across the inputs that have it.
struct DatasetPlan {
  struct Part {
    std::uint64_t input = 0;
    std::uint64_t entries = 0;
    std::uint64_t first = 0;     ///< Among the input's entries.
    std::uint64_t position = 0;  ///< The same among those of all inputs.
    bool hasOtherFields = false;
  };

  std::string name;
  std::vector<std::string> columns;  ///< As the first input orders them.
  std::vector<Part> parts;
  std::map<std::uint64_t, std::uint64_t> otherFields;  ///< For each further schema, the first input that has it.
  bool hasNTuples = false;

  std::uint64_t Entries() const;
  /// Cuts from the parts what an earlier run has done.
  void LeaveOut(const std::vector<Range>& covered);
};

struct InputPlan {
  std::vector<std::string> paths;
  std::vector<std::string> versions;  ///< Of each, as they were planned.
  std::vector<std::string> columns;   ///< As they were asked for.
  std::vector<DatasetPlan> datasets;
  TeamInputs inputs;  ///< Opens those versions. Call its Finish when the work is done.

  std::uint64_t Entries() const;

  /// The entries [first, last) of one dataset in one input.
  struct Piece {
    std::size_t dataset = 0;
    std::uint64_t input = 0;
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    std::uint64_t position = 0;
    bool hasOtherFields = false;  ///< Than the first input.
  };
  /// Calls `visit` for each piece of the worker's share of each dataset, in input order, until the worker must stop.
  using Visit = std::function<void(Source& source, const Piece& piece)>;
  void VisitShare(Worker& worker, const Visit& visit) const;
};

/// Collective. The ranks share the work of looking into the inputs, and all get the same plan or the same error.
InputPlan PlanInputs(const Group& group, const InputRequest& request);

}  // namespace sheaf::workloads

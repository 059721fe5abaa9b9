#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sheaf/source.hpp"
#include "workloads/common/team.hpp"
#include "workloads/common/team_inputs.hpp"

namespace sheaf::workloads {

struct InputRequest {
  std::vector<std::string> paths;
  std::vector<std::string> datasets;  ///< None means all.
  std::vector<std::string> columns;   ///< Names or patterns; none means all.
  bool wantsOneDataset = false;
  ReadOptions options;
};

/// One dataset across the inputs that have it.
struct DatasetPlan {
  struct Part {
    std::uint64_t input = 0;
    std::uint64_t entries = 0;
  };

  std::string name;
  std::vector<std::string> columns;  ///< As the first input orders them.
  std::vector<Part> parts;

  std::uint64_t Entries() const;
};

struct InputPlan {
  std::vector<std::string> paths;
  std::vector<std::string> versions;  ///< Of each, as they were planned.
  std::vector<DatasetPlan> datasets;
  TeamInputs inputs;  ///< Opens those versions. Call its Finish when the work is done.

  std::uint64_t Entries() const;

  /// The entries [first, last) of one dataset in one input.
  struct Piece {
    std::size_t dataset = 0;
    std::uint64_t input = 0;
    std::uint64_t first = 0;
    std::uint64_t last = 0;
  };
  /// Calls `visit` for each piece of the worker's share of each dataset, in input order, until the worker must stop.
  using Visit = std::function<void(Source& source, const Piece& piece)>;
  void VisitShare(Worker& worker, const Visit& visit) const;
};

/// The datasets that the request asks for, among those that each input lists.
std::vector<std::string> ChooseDatasets(const InputRequest& request,
                                        const std::vector<std::vector<std::string>>& listings);

/// Collective. The ranks share the work of looking into the inputs, and all get the same plan or the same error.
InputPlan PlanInputs(const Group& group, const InputRequest& request);

}  // namespace sheaf::workloads

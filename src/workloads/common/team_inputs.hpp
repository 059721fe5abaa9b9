#pragma once

#include <string>
#include <vector>

#include "sheaf/base/group.hpp"
#include "sheaf/inputs.hpp"

namespace sheaf::workloads {

/// The inputs of all ranks, with one trace and at most one warning between them.
class TeamInputs {
 public:
  /// Without options.
  TeamInputs() = default;
  /// Collective. Starts the trace anew, unless it is one of `paths`.
  TeamInputs(const Group& group, ReadOptions options, const std::vector<std::string>& paths);

  const Inputs* operator->() const { return &inputs_; }
  const Inputs& operator*() const { return inputs_; }
  /// Collective. Inputs::Finish, summed over the ranks.
  Traffic Finish() const;

 private:
  struct Warning;

  Group group_;
  std::shared_ptr<Warning> warning_;
  Inputs inputs_;
};

}  // namespace sheaf::workloads

#pragma once

#include <optional>
#include <string>

#include "sheaf/task_key.hpp"
#include "workloads/common/input_plan.hpp"
#include "workloads/common/write_job.hpp"

namespace sheaf::workloads {

struct CopyJob {
  InputRequest inputs;
  std::string output;
  WriteOptions options;
  std::optional<TaskKey> task;  ///< If set, the output is a shared file.
};

/// Copies datasets in input order, split over all writers. Unless datasets are chosen, other objects come too.
WriteResult Copy(const Team& team, const CopyJob& job);

}  // namespace sheaf::workloads

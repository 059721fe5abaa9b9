#pragma once

#include <string>

#include "workloads/common/input_plan.hpp"
#include "workloads/common/write_job.hpp"

namespace sheaf::workloads {

struct CopyJob {
  InputRequest inputs;
  std::string output;
  WriteOptions options;
};

/// Copies datasets in input order, split over all writers. Unless datasets are chosen, other objects come too.
WriteResult Copy(const Team& team, const CopyJob& job);

}  // namespace sheaf::workloads

#pragma once

#include <string>
#include <vector>

#include "workloads/write_job.hpp"

namespace sheaf::workloads {

/// "out.LABEL.root" for "out.root". A device stays what it is.
std::string LabelledPath(const std::string& output, const std::string& label);

/// Collective. One summary of the files that each rank of `group` wrote by itself, rank 0 at least one. Counts add up,
/// and phases take the longest.
Summary Combine(const Group& group, const std::vector<WriteResult>& parts);

}  // namespace sheaf::workloads

#pragma once

#include <string>
#include <vector>

#include "workloads/common/write_job.hpp"

namespace sheaf::workloads {

/// Throws UsageError if the file that `option` is about to overwrite is a ROOT file, as after "--json *.root".
void RequireNoRootFile(const char* option, const std::string& path);

/// "out.LABEL.root" for "out.root", and "URL/LABEL" in a store. A device stays what it is.
std::string LabelledPath(const std::string& output, const std::string& label);

/// Throws UsageError if one of the outputs would replace one of the inputs, or the trace an output.
void RequireDistinct(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs,
                     const std::string& trace);

/// Collective. One summary of the files that each rank of `group` wrote by itself, rank 0 at least one. Counts add up,
/// and phases take the longest.
Summary SumUp(const Group& group, const std::vector<WriteResult>& parts);

}  // namespace sheaf::workloads

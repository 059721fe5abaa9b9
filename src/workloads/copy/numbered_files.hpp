#pragma once

#include <functional>
#include <string>

#include "workloads/copy/shares.hpp"

namespace sheaf::workloads {

/// Collective. Has `write` make numbered files, none larger than the job's limit, and returns their sum. It keeps an
/// input in one file unless it is too large for any. Compression is not known beforehand, so a file that comes out
/// too large, or far too small, is written again. `options` say which job this is, for a later run to resume it.
WriteResult WriteWithinLimit(const Group& group, const CopyJob& job, const WriteOptions& options, const MergePlan& plan,
                             const std::function<WriteResult(const std::string& path, const Window&)>& write);

/// Throws UsageError if there are numbered files that the job does not resume, as some of them could outlast it.
void CheckNumberedFiles(const CopyJob& job);

}  // namespace sheaf::workloads

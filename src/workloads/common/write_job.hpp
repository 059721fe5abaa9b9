#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sheaf/file.hpp"
#include "workloads/common/team.hpp"

namespace sheaf::workloads {

struct WriteResult {
  Summary summary;
  double seconds = 0;    ///< From the barrier before open until the file is published, on the slowest rank.
  WriteOptions options;  ///< As resolved.
  Layout layout;
  std::vector<std::string> outputs;
  double untimedSeconds = 0;         ///< What `seconds` leaves out, the same on all ranks.
  std::uint64_t resumedEntries = 0;  ///< Of the input, which an earlier run had done.
};

/// Collective. Runs `step` after a barrier, and returns the slowest rank's time.
double TimeTogether(const Group& group, const std::function<void()>& step);

/// The same for a step that writes, whose result gets that time.
WriteResult TimeWrite(const Group& group, const std::function<WriteResult()>& write);

/// Opens a file on the ranks of `group`, and commits it after `fill`. `seconds` is not set.
WriteResult WriteFile(const Group& group, const std::string& path, const WriteOptions& options,
                      const std::function<void(File&)>& fill);

/// The same for a file or a task that they have open.
WriteResult WriteInto(const Group& group, File file, const std::string& path, const std::function<void(File&)>& fill);

}  // namespace sheaf::workloads

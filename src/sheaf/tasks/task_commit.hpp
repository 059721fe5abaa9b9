#pragma once

#include <string>
#include <vector>

#include "sheaf/options.hpp"
#include "sheaf/summary.hpp"
#include "sheaf/task_key.hpp"

namespace sheaf {

/// As SharedFile::Commit.
Summary CommitTasks(const std::string& path, const std::string& id, const WriteOptions& options,
                    const std::vector<TaskKey>& keys, bool allowMissing);

}  // namespace sheaf

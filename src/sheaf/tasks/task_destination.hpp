#pragma once

#include <string>

#include "sheaf/task_key.hpp"
#include "sheaf/write/opening.hpp"

namespace sheaf {

/// Opens one attempt at a task of the shared file with this path and id.
OpenDestination TaskOpener(const std::string& path, const std::string& id, const TaskKey& key);

}  // namespace sheaf

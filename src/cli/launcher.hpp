#pragma once

#include <cstdint>
#include <optional>

namespace sheaf::cli {

/// How many tasks the innermost launcher says that it started, if it says.
std::optional<std::int64_t> LauncherTasks();

/// Whether a launcher expects this process to join an MPI world.
bool IsLaunched();

/// Throws if a launcher started this process but its variables did not arrive, as under `apptainer exec --cleanenv`.
/// Each task would then take itself for the whole job.
void RequireLauncherVariables();

}  // namespace sheaf::cli

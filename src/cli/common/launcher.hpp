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

/// Slurm offers its tasks MUNGE first, and a PMIx that lacks it warns at length on every rank before it takes the next
/// method. This goes straight to `native` if that is offered too, unless the user has chosen. Call before MPI starts.
void ChoosePmixSecurity();

}  // namespace sheaf::cli

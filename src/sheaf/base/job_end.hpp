#pragma once

#include <mpi.h>

#include <exception>

namespace sheaf {

// The last resort when one rank cannot go on and the others would wait for it for ever.

/// Prints the cause, without allocating, and ends all ranks.
[[noreturn]] void EndJob(MPI_Comm comm, const std::exception& cause) noexcept;
/// Ends all ranks. If an exception is on its way to the handler that prints it, that waits until this rank finalizes
/// MPI or exits, or for two seconds.
void EndJobSoon(MPI_Comm comm) noexcept;

}  // namespace sheaf

#pragma once

#include <mpi.h>

#include <exception>

namespace sheaf {

// The last resort when one rank cannot go on and the others would wait for it for ever.

/// Prints the cause, without allocating, and ends all ranks.
[[noreturn]] void EndJob(MPI_Comm comm, const std::exception& cause) noexcept;
/// Ends all ranks when this one finalizes MPI or exits, or in two seconds, whichever comes first. That lets the
/// exception that is on its way reach the handler that prints it.
void EndJobSoon(MPI_Comm comm) noexcept;

}  // namespace sheaf

#pragma once

namespace sheaf::cli {

/// What SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2 and SIGXCPU do.
enum class OnSignal {
  kDie,          ///< As in any program.
  kExit,         ///< Name the signal, and exit with status 1 at once.
  kRequestStop,  ///< Call RequestStop. The process exits by force only if it then waits for a silent server.
};

/// Replaces the handlers that ROOT and MPI install when they are loaded. A signal that the parent process ignores
/// stays ignored. The signals are held back from the start of the process until the first call.
void HandleSignals(OnSignal reaction);

}  // namespace sheaf::cli

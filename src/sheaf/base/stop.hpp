#pragma once

#include <string>

namespace sheaf {

/// Says that the process is to end soon, so that it no longer waits for a silent server. The first `cause`, such as
/// "SIGTERM", is kept by its address. Safe in a signal handler.
void RequestStop(const char* cause);
/// Null unless a stop was requested. Safe in a signal handler.
const char* StopCause();
inline bool IsStopRequested() { return StopCause() != nullptr; }
/// "stopped by SIGTERM".
std::string DescribeStop();
/// Throws IoError, as a stop says nothing about the data.
void ThrowIfStopped();

/// How long a server may stay silent once a stop is requested. One that answers lets the process stop in order.
constexpr int kStopPatienceSeconds = 3;

/// Lives while a thread waits for one answer of a server, in a call that cannot be cancelled.
class ServerWait {
 public:
  ServerWait();
  ServerWait(const ServerWait&) = delete;
  ServerWait& operator=(const ServerWait&) = delete;
  ~ServerWait();

  /// Whether some thread has waited since the last call, and no wait has ended. Safe in a signal handler.
  static bool WasSilent();
};

/// Makes such a call.
template <typename Call>
auto AwaitServer(const Call& call) {
  const ServerWait wait;
  return call();
}

}  // namespace sheaf

#include "sheaf/base/stop.hpp"

#include <atomic>

#include "sheaf/error.hpp"

namespace sheaf {
namespace {

std::atomic<const char*> stopCause = nullptr;
std::atomic<int> openWaits = 0;
std::atomic<bool> hasNoAnswer = false;

}  // namespace

void RequestStop(const char* cause) {
  const char* none = nullptr;
  stopCause.compare_exchange_strong(none, cause);
}

const char* StopCause() { return stopCause; }

std::string DescribeStop() { return std::string("stopped by ") + StopCause(); }

void ThrowIfStopped() {
  if (IsStopRequested()) throw IoError(DescribeStop());
}

ServerWait::ServerWait() { ++openWaits; }

ServerWait::~ServerWait() {
  --openWaits;
  hasNoAnswer = false;
}

bool ServerWait::WasSilent() { return hasNoAnswer.exchange(openWaits > 0) && openWaits > 0; }

}  // namespace sheaf

#include "sheaf/base/stop.hpp"

#include <atomic>

namespace sheaf {
namespace {

std::atomic<bool> isStopRequested = false;

}  // namespace

void RequestStop() { isStopRequested = true; }
bool IsStopRequested() { return isStopRequested; }

}  // namespace sheaf

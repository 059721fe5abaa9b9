#include "sheaf/objstore/daos/silence.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"

namespace sheaf::daos {
namespace {

using Seconds = std::chrono::duration<double>;

/// DAOS itself waits for a minute before it turns from a dead server to another copy.
constexpr int kMostTimeouts = 5;

}  // namespace

std::chrono::microseconds Silence::Slice() const {
  return std::chrono::ceil<std::chrono::microseconds>(Seconds(std::clamp(timeout_, 1e-3, 0.25)));
}

bool Silence::Exceeds(double limit) {
  // The time for which a job was suspended is no silence of the pool.
  seconds_ += std::min(std::exchange(slice_, {}).Seconds(), Seconds(Slice()).count());
  return seconds_ >= limit || (IsStopRequested() && seconds_ >= kStopPatienceSeconds);
}

std::string Silence::Describe() const {
  return Format("{}: {}no answer for {:.0f} s", place_, IsStopRequested() ? DescribeStop() + " after " : "", seconds_);
}

void Silence::ThrowIfTooLong() {
  if (Exceeds(timeout_)) throw Error(Describe() + "; check that daos_agent and the pool's servers run");
}

void Silence::ExitIfTooLong() {
  if (Exceeds(kMostTimeouts * timeout_)) {
    std::fprintf(stderr, "sheaf: %s; ending the process, because DAOS cannot cancel a request\n", Describe().c_str());
    std::_Exit(EXIT_FAILURE);
  }
  if (seconds_ >= timeout_ && !std::exchange(hasWarned_, true)) {
    PrintWarning(Format("{}; still waiting, up to {:.0f} s in all", Describe(), kMostTimeouts * timeout_));
  }
}

}  // namespace sheaf::daos

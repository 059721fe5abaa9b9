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

}  // namespace

std::chrono::microseconds Silence::Slice() const {
  return std::chrono::ceil<std::chrono::microseconds>(Seconds(std::clamp(patience_.Timeout(), 1e-3, 0.25)));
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
  if (Exceeds(patience_.Timeout())) throw Error(Describe() + "; check that daos_agent and the pool's servers run");
}

void Silence::ExitIfTooLong() {
  const double longest = patience_.Timeout() + patience_.RetryTime();
  if (Exceeds(longest)) {
    std::fprintf(stderr, "sheaf: %s; ending the process, because DAOS cannot cancel a request\n", Describe().c_str());
    std::_Exit(EXIT_FAILURE);
  }
  if (seconds_ >= patience_.Timeout() && !std::exchange(hasWarned_, true)) {
    patience_.warn(Format("{}; still waiting, up to {:.0f} s in all", Describe(), longest));
  }
}

}  // namespace sheaf::daos

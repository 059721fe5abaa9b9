#include "sheaf/remote/retry.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "sheaf/base/format.hpp"
#include "sheaf/base/per_process.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf {
namespace {

constexpr double kFirstPause = 0.1;
constexpr double kLongestPause = 10;
constexpr double kSecondsForStranger = 3;
constexpr double kSecondsUntilWarning = 10;
/// For this long, a server is warned of only once, and one that was given up gets no second term.
constexpr double kSecondsRemembered = 100;

/// What the requests of a process have learnt of a server that it has connected to.
struct Acquaintance {
  bool hasAnswered = false;
  std::optional<Stopwatch> sinceWarning;
  std::optional<Stopwatch> sinceGivenUp;
  double triedFor = 0;  ///< Before it was given up.
};

bool IsRecent(const std::optional<Stopwatch>& since) { return since && since->Seconds() < kSecondsRemembered; }

/// ForkSafeMutex guards them. Never destroyed, as threads may still read when the process exits.
std::map<std::string, Acquaintance>& Acquaintances() {
  static auto* const kKnown = new std::map<std::string, Acquaintance>;
  return *kKnown;
}

}  // namespace

void NoteReached(const std::string& server) {
  const std::scoped_lock lock(ForkSafeMutex());
  Acquaintances()[server].hasAnswered = true;
}

void NoteConnected(const std::string& server) {
  const std::scoped_lock lock(ForkSafeMutex());
  Acquaintances().try_emplace(server);
}

std::optional<double> Retry::Next(const std::string& fault, double asked) {
  if (!sinceFault_) sinceFault_.emplace();
  const double spent = sinceFault_->Seconds();
  ++faults_;

  std::unique_lock lock(ForkSafeMutex());
  const auto found = Acquaintances().find(server_);
  if (found == Acquaintances().end() || IsStopRequested()) return std::nullopt;
  Acquaintance& known = found->second;
  const double term = known.hasAnswered ? patience_.RetryTime() : std::min(patience_.RetryTime(), kSecondsForStranger);
  // Or a job that has failed would wait all over again for each step of cleaning up.
  if (IsRecent(known.sinceGivenUp) && known.triedFor >= term) return std::nullopt;
  if (spent >= term) {
    known.sinceGivenUp.emplace();
    known.triedFor = term;
    return std::nullopt;
  }
  const bool warns = spent >= kSecondsUntilWarning && !IsRecent(known.sinceWarning);
  if (warns) known.sinceWarning.emplace();
  lock.unlock();
  if (warns) patience_.warn(Format("{}; trying for another {:.0f} s", fault, term - spent));

  // A random share keeps a thousand ranks from coming back together.
  const double share = 0.5 + (static_cast<double>(RandomNumber() % 1000) / 2000);
  const double pause = share * std::min(kLongestPause, kFirstPause * std::exp2(std::min(faults_, 20)));
  return std::min(asked + pause, term - spent);
}

void Retry::Pause(const std::string& fault, double asked) {
  const std::optional<double> pause = Next(fault, asked);
  for (const Stopwatch watch; pause && watch.Seconds() < *pause && !IsStopRequested();) {
    std::this_thread::sleep_for(std::chrono::duration<double>(std::min(*pause - watch.Seconds(), 0.25)));
  }
  if (!pause || IsStopRequested()) throw IoError(Explain(fault));
}

void Retry::NoteProgress() {
  sinceFault_.reset();
  faults_ = 0;
  const std::scoped_lock lock(ForkSafeMutex());
  Acquaintance& known = Acquaintances()[server_];
  known.hasAnswered = true;
  known.sinceGivenUp.reset();
}

std::string Retry::Explain(const std::string& fault) const {
  if (IsStopRequested()) return Format("{}, without waiting for the server: {}", DescribeStop(), fault);
  if (faults_ < 2 || !sinceFault_) return fault;
  return Format("{} (tried {} times in {:.0f} s)", fault, faults_, sinceFault_->Seconds());
}

std::string ServerOf(const std::string& url) {
  return Format("{}://{}", SchemeOf(url), SplitAddress(AddressOf(Redact(url))).first);
}

}  // namespace sheaf

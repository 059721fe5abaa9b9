#include "sheaf/objstore/presence.hpp"

#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/clock.hpp"
#include "sheaf/base/failure.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/thread.hpp"
#include "sheaf/objstore/manifest.hpp"

namespace sheaf {
namespace {

constexpr std::uint16_t kPresenceVersion = 1;
constexpr std::size_t kPresenceSize = 34;
constexpr std::chrono::seconds kRenewal(10);
constexpr int kSecondsWatched = 25;
/// Leaves room for clocks that differ.
constexpr std::uint64_t kSecondsUntilStale = 60;

std::string PresenceName(std::uint64_t generation) { return GenerationFolder(generation) + "writer"; }

std::uint64_t SecondsSince1970() { return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()); }

/// The same for all processes that see each other's numbers, until the machine restarts. 0 if it cannot be told.
std::uint64_t ProcessSpace() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code error;
  const std::string space = std::filesystem::read_symlink("/proc/self/ns/pid", error);
  return boot.empty() || error ? 0 : Checksum(boot + space);
}

/// A process's number and the tick at which it started, which tells it from a later one. Zeros if it has ended.
std::pair<std::uint64_t, std::uint64_t> IdentifyProcess(const std::string& process) {
  constexpr int kFieldsBetweenStateAndStart = 18;
  std::string line;
  std::getline(std::ifstream("/proc/" + process + "/stat"), line, '\0');
  std::istringstream fields(line.substr(0, line.find(' ')) + line.substr(line.rfind(')') + 1));
  std::uint64_t number = 0;
  std::uint64_t start = 0;
  std::string state;
  std::string skipped;
  fields >> number >> state;
  for (int i = 0; i < kFieldsBetweenStateAndStart; ++i) fields >> skipped;
  if (!(fields >> start) || state == "Z") return {0, 0};
  return {number, start};
}

}  // namespace

Presence::Presence(Store& store, Pool<Queue>& queues, std::uint64_t generation)
    : store_(&store), queues_(&queues), name_(PresenceName(generation)) {
  Renew();
  renewer_ = StartThread("show that the job lives", [this](const std::stop_token& stop) {
    Failure().Catch([&] {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any never;
      while (!never.wait_for(lock, stop, kRenewal, [&] { return stop.stop_requested(); })) {
        Failure().Catch([&] { Renew(); });  // The writers will tell if the store has failed.
      }
    });
  });
}

Presence::~Presence() {
  renewer_ = {};
  Failure().Catch([&] { store_->Remove({&name_, 1}); });  // If it stays, it goes stale.
}

void Presence::Renew() const {
  const auto [number, start] = IdentifyProcess("self");
  Encoder out;
  out.U16(kPresenceVersion).U64(SecondsSince1970()).U64(number == 0 ? 0 : ProcessSpace()).U64(number).U64(start);
  queues_->Use([&](Queue& queue) { PutOne(queue, name_, out.View()); });
}

bool IsBeingWritten(Queue& queue, std::uint64_t generation, const Warn& warn) {
  const auto read = [&] { return GetOne(queue, PresenceName(generation), kPresenceSize); };
  const std::optional<Bytes> first = read();
  if (!first) return false;
  if (Decoder in(*first); in.U16() == kPresenceVersion) {
    const std::uint64_t renewed = in.U64();
    const std::uint64_t space = in.U64();
    const std::pair<std::uint64_t, std::uint64_t> process{in.U64(), in.U64()};
    if (space != 0 && space == ProcessSpace()) return IdentifyProcess(std::to_string(process.first)) == process;
    if (SecondsSince1970() > renewed + kSecondsUntilStale) return false;
  }
  warn(Format("its job ran on another machine a moment ago; waiting {} s for a sign of life", kSecondsWatched));
  for (const Stopwatch watch; watch.Seconds() < kSecondsWatched;) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    ThrowIfStopped();
    if (const std::optional<Bytes> now = read(); now != first) return now.has_value();
  }
  return false;
}

}  // namespace sheaf

#include "workloads/common/team.hpp"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "sheaf/base/failure.hpp"
#include "sheaf/base/thread.hpp"

namespace sheaf::workloads {

std::pair<std::uint64_t, std::uint64_t> Worker::Share(std::uint64_t total) const {
  const auto start = [&](std::uint64_t index) { return (total / count_ * index) + std::min(index, total % count_); };
  return {start(index_), start(index_ + 1)};
}

std::pair<std::uint64_t, std::uint64_t> Worker::ShareWithin(std::uint64_t total, std::uint64_t start,
                                                            std::uint64_t count) const {
  const auto [first, last] = Share(total);
  return {std::clamp(first, start, start + count) - start, std::clamp(last, start, start + count) - start};
}

std::uint64_t Team::Run(std::uint64_t totalEntries, const std::function<void(Worker&)>& work,
                        const Watch& watch) const {
  constexpr auto kRound = std::chrono::milliseconds(250);
  const auto start = std::chrono::steady_clock::now();
  const std::chrono::duration<double> allowed(seconds.value_or(0));
  Failure failure;
  std::atomic<bool> hasFailedAnywhere = false;
  const std::function<bool()> mayGoOn = [&] {
    for (const Watch* check : {&interruption, &watch}) {
      if (const auto cause = *check ? (*check)() : std::nullopt) failure.Set(*cause);
    }
    return !failure.IsSet() && !hasFailedAnywhere;
  };

  std::mutex mutex;  // Guards `finished`.
  std::condition_variable onFinished;
  std::size_t finished = 0;
  std::deque<Worker> workers;
  std::vector<std::jthread> running;
  failure.Catch([&] {
    running.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) {
      const std::uint64_t index = (static_cast<std::uint64_t>(group.Rank()) * threads) + thread;
      running.push_back(
          StartThread("do the work", [&, worker = &workers.emplace_back(thread, index, Workers(), mayGoOn)] {
            if (seconds) worker->StopAt(start + std::chrono::duration_cast<std::chrono::nanoseconds>(allowed));
            failure.Catch([&] { work(*worker); });
            const std::scoped_lock lock(mutex);
            ++finished;
            onFinished.notify_one();
          }));
    }
  });

  std::uint64_t done = 0;
  for (std::uint64_t busyRanks = 1; busyRanks > 0;) {
    std::unique_lock lock(mutex);
    const bool isDone = onFinished.wait_for(lock, kRound, [&] { return finished == running.size(); });
    lock.unlock();
    mayGoOn();
    std::uint64_t entries = 0;
    for (const Worker& worker : workers) entries += worker.Done();
    // An exception from here would wait for workers that nobody stops.
    const auto sums =
        group.SeeThrough([&] { return group.Sums({isDone ? 0U : 1U, failure.IsSet() ? 1U : 0U, entries}); });
    busyRanks = sums[0];
    hasFailedAnywhere = sums[1] > 0;
    done = sums[2];
    if (!onProgress || !group.IsRoot()) continue;
    const double atThisPace = static_cast<double>(done) * (allowed / (std::chrono::steady_clock::now() - start));
    onProgress(done,
               seconds ? std::min(totalEntries, std::max(done, static_cast<std::uint64_t>(atThisPace))) : totalEntries);
  }
  running.clear();
  group.Together([&] { failure.ThrowIfSet(); });
  return done;
}

}  // namespace sheaf::workloads

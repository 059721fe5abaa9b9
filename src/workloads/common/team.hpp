#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "sheaf/base/group.hpp"

namespace sheaf::workloads {

/// One thread of one rank.
class Worker {
 public:
  Worker(int thread, std::uint64_t index, std::uint64_t count, const std::function<bool()>& mayGoOn)
      : thread_(thread), index_(index), count_(count), mayGoOn_(&mayGoOn) {}

  int Thread() const { return thread_; }
  /// Among the workers of all ranks.
  std::uint64_t Index() const { return index_; }
  /// This worker's part [first, last) of `total` things. The parts of all workers follow one another.
  std::pair<std::uint64_t, std::uint64_t> Share(std::uint64_t total) const;
  /// What lies of that part among the `count` things from `start` on, counted from `start`. It may be empty.
  std::pair<std::uint64_t, std::uint64_t> ShareWithin(std::uint64_t total, std::uint64_t start,
                                                      std::uint64_t count) const;

  /// Reports finished entries. False means that the job has failed somewhere, or that the team's time is up, and the
  /// worker should return.
  bool Advance(std::uint64_t entries) {
    done_.fetch_add(entries, std::memory_order_relaxed);
    return (*mayGoOn_)() && !(deadline_ && std::chrono::steady_clock::now() >= *deadline_);
  }
  bool HasJobFailed() const { return !(*mayGoOn_)(); }
  void StopAt(std::chrono::steady_clock::time_point deadline) { deadline_ = deadline; }
  std::uint64_t Done() const { return done_.load(std::memory_order_relaxed); }

 private:
  int thread_;
  std::uint64_t index_;
  std::uint64_t count_;
  const std::function<bool()>* mayGoOn_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  std::atomic<std::uint64_t> done_ = 0;
};

/// Says why the work cannot go on, if so. Called from any thread.
using Watch = std::function<std::optional<std::string>()>;

/// The threads of all ranks of a job.
struct Team {
  Group group;
  int threads = 1;
  /// Called a few times a second on rank 0, with the entries done by all and their total.
  std::function<void(std::uint64_t, std::uint64_t)> onProgress;
  /// For causes outside the work, such as a signal.
  Watch interruption;
  /// After so long in Run, the workers are told to return, which is no failure.
  std::optional<double> seconds;

  std::uint64_t Workers() const { return static_cast<std::uint64_t>(group.Size()) * threads; }

  /// Collective. Runs `work` in each thread. The calling thread meanwhile keeps in touch with the other ranks, so that
  /// a failure anywhere stops all workers within a second; none of them waits for that. Then it throws on all ranks.
  /// Returns the entries that all have done.
  std::uint64_t Run(std::uint64_t totalEntries, const std::function<void(Worker&)>& work,
                    const Watch& watch = {}) const;
};

}  // namespace sheaf::workloads

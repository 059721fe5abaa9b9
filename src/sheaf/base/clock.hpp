#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace sheaf {

class Stopwatch {
 public:
  double Seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Adds its lifetime to a total.
class ScopedTimer {
 public:
  explicit ScopedTimer(double& total) : total_(&total) {}
  ScopedTimer(const ScopedTimer&) = delete;
  ScopedTimer& operator=(const ScopedTimer&) = delete;
  ~ScopedTimer() { *total_ += watch_.Seconds(); }

 private:
  double* total_;
  Stopwatch watch_;
};

/// Paces a polling loop: it answers within microseconds while things happen, and sleeps when they do not.
/// MPI's own waiting calls spin on a core.
class Backoff {
 public:
  explicit Backoff(std::chrono::microseconds longest = std::chrono::milliseconds(1)) : longest_(longest) {}

  void Pause() {
    if (polls_++ < kEagerPolls) return;
    std::this_thread::sleep_for(pause_);
    pause_ = std::min(longest_, pause_ + pause_ / 4);
  }

 private:
  static constexpr unsigned long kEagerPolls = 50;

  std::chrono::microseconds longest_;
  std::chrono::microseconds pause_{10};
  unsigned long polls_ = 0;
};

}  // namespace sheaf

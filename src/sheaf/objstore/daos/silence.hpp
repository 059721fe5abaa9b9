#pragma once

#include <chrono>
#include <future>
#include <string>

#include "sheaf/remote/retry.hpp"

namespace sheaf::daos {

/// Times one wait for DAOS, which repeats a request for ever if it gets no answer, and cannot cancel it.
class Silence {
 public:
  /// `place` starts each message.
  Silence(std::string place, Patience patience) : place_(std::move(place)), patience_(std::move(patience)) {}

  /// How long to wait between two calls of the methods below.
  std::chrono::microseconds Slice() const;

  /// For a call that can be left running. Throws Error after the timeout, or when the process is to stop.
  void ThrowIfTooLong();
  /// For a call that uses its caller's memory, which a server may reach into until it completes. Warns after the
  /// timeout. Ends the process after the retry time that follows, or when it is to stop.
  void ExitIfTooLong();

  /// Waits until the future is ready, and calls one of the two methods above meanwhile.
  template <typename Result>
  Result Await(std::future<Result> future, void (Silence::*check)()) {
    while (future.wait_for(Slice()) != std::future_status::ready) (this->*check)();
    return future.get();
  }

 private:
  /// Adds the time since the last call. Returns whether it is `limit`, or too long for a process that is to stop.
  bool Exceeds(double limit);
  std::string Describe() const;

  std::string place_;
  Patience patience_;
  double seconds_ = 0;
  Stopwatch slice_;
  bool hasWarned_ = false;
};

}  // namespace sheaf::daos

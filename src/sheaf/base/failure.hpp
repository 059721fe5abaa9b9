#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <string>

#include "sheaf/base/error.hpp"

namespace sheaf {

/// Remembers the first thing that went wrong on this rank, until the ranks next meet. Thread-safe.
class Failure {
 public:
  void Set(const std::string& cause) {
    const std::scoped_lock lock(mutex_);
    if (!isSet_) cause_ = cause;
    isSet_ = true;
  }

  /// Runs `step` and remembers what it throws.
  template <typename Step>
  void Catch(Step&& step) {
    try {
      std::forward<Step>(step)();
    } catch (const std::exception& error) {
      Set(Describe(error));
    }
  }

  bool IsSet() const { return isSet_; }
  std::optional<std::string> Get() const { return isSet_ ? std::optional(cause_) : std::nullopt; }
  void ThrowIfSet() const {
    if (isSet_) throw Error(cause_);
  }

 private:
  std::mutex mutex_;  ///< Orders competing calls of Set. `cause_` never changes once `isSet_` is true.
  std::string cause_;
  std::atomic<bool> isSet_ = false;
};

}  // namespace sheaf

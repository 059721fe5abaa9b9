#pragma once

#include <cstdint>
#include <mutex>

#include "sheaf/base/clock.hpp"

namespace sheaf::cli {

/// One line on standard error that is drawn over and over. Thread-safe.
class ProgressBar {
 public:
  void Show(std::uint64_t done, std::uint64_t total);
  void Clear();

 private:
  std::mutex mutex_;
  Stopwatch watch_;
  bool isShown_ = false;
};

}  // namespace sheaf::cli

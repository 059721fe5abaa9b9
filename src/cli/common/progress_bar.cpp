#include "cli/common/progress_bar.hpp"

#include <iostream>
#include <string>
#include <utility>

#include "sheaf/base/format.hpp"

namespace sheaf::cli {
namespace {

constexpr const char* kClearLine = "\r\033[K";

}  // namespace

void ProgressBar::Show(std::uint64_t done, std::uint64_t total) {
  constexpr double kWidth = 24;
  if (total == 0) return;
  const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
  std::string line = Format("{}[{:<24}] {:3.0f} %  {} of {} entries", kClearLine,
                            std::string(static_cast<std::size_t>(share * kWidth), '#'), 100 * share, done, total);
  if (done > 0 && done < total) {
    const auto left = static_cast<long>(watch_.Seconds() * (1 - share) / share);
    line += Format(", {}:{:02} left", left / 60, left % 60);
  }
  const std::scoped_lock lock(mutex_);
  std::cerr << line;
  isShown_ = true;
}

void ProgressBar::Clear() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(isShown_, false)) std::cerr << kClearLine;
}

}  // namespace sheaf::cli

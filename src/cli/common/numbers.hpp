#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <ctime>
#include <string>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf::cli {

/// The value of an option that counts. Also reads "1e7".
inline std::uint64_t ParseCount(const char* option, const std::string& text, double least = 0, double most = 1e12) {
  const auto number = ParseReal(text);
  if (!number || *number < least || *number > most || std::floor(*number) != *number) {
    throw UsageError(Format("option {}: '{}' is not a whole number from {:.0f} to {:.0f}", option, text, least, most));
  }
  return static_cast<std::uint64_t>(*number);
}

/// "1 entry", "2 entries".
inline std::string Count(std::uint64_t count, const char* one, const char* many) {
  return Format("{} {}", count, count == 1 ? one : many);
}

/// Seconds since 1970 as local date and time.
inline std::string FormatTime(double seconds) {
  const auto time = static_cast<std::time_t>(seconds);
  std::tm parts{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", localtime_r(&time, &parts))};
}

}  // namespace sheaf::cli

#pragma once

#include <cmath>
#include <cstdint>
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

}  // namespace sheaf::cli

#pragma once

#include <format>
#include <string>

namespace sheaf {

std::string FormatArguments(std::string_view pattern, std::format_args arguments);

/// std::format, with its machinery compiled once: that takes seconds in each file that calls it.
template <typename... Arguments>
std::string Format(std::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
  return FormatArguments(pattern.get(), std::make_format_args(arguments...));
}

}  // namespace sheaf

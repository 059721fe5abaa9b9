#include "sheaf/base/format.hpp"

namespace sheaf {

std::string FormatArguments(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

}  // namespace sheaf

#include "sheaf/base/error.hpp"

#include <algorithm>
#include <iostream>
#include <new>
#include <system_error>

namespace sheaf {

SystemError::SystemError(const std::string& action, int code)
    : IoError(action + ": " + std::generic_category().message(code)), code_(code) {}

void PrintWarning(const std::string& text) { std::cerr << "sheaf: warning: " + text + "\n"; }

std::string Describe(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return "out of memory";
  std::string text = error.what();
  if (dynamic_cast<const Error*>(&error) == nullptr) {
    return text.substr(0, std::min(text.find('\n'), text.find(" (unchecked RResult access!)")));
  }
  std::ranges::replace(text, '\n', '?');  // It is in a name, and the cause follows it.
  return text;
}

}  // namespace sheaf

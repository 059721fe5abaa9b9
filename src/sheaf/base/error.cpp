#include "sheaf/base/error.hpp"

#include <iostream>
#include <new>
#include <system_error>

namespace sheaf {

SystemError::SystemError(const std::string& action, int code)
    : IoError(action + ": " + std::generic_category().message(code)), code_(code) {}

void PrintWarning(const std::string& text) { std::cerr << "sheaf: warning: " + text + "\n"; }

std::string Describe(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return "out of memory";
  const std::string text = error.what();
  return text.substr(0, text.find('\n'));
}

}  // namespace sheaf

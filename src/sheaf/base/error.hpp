#pragma once

#include <functional>
#include <string>

#include "sheaf/error.hpp"

namespace sheaf {

using Warn = std::function<void(const std::string&)>;
/// Prints "sheaf: warning: ..." on standard error.
void PrintWarning(const std::string& text);

/// The first line of any exception's message, without ROOT's back-trace.
std::string Describe(const std::exception& error);

}  // namespace sheaf

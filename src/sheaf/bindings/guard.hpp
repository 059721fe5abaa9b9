#pragma once

#include <functional>
#include <string>

#include "sheaf/base/error.hpp"

namespace sheaf::bindings {

/// Each call that the Python module makes returns null, or the text of its error.
inline const char* Guard(const std::function<void()>& step) {
  thread_local std::string message;
  try {
    step();
    return nullptr;
  } catch (const std::exception& error) {
    return (message = Describe(error)).c_str();
  }
}

/// `settings` are keys and texts in turn.
template <typename Options>
void SetAll(Options& options, const char* const* settings, int count) {
  for (int i = 0; i + 1 < count; i += 2) options.Set(settings[i], settings[i + 1]);
}

/// Hands over a text that lasts until this thread's next call.
inline void Answer(std::string text, const char** to) {
  thread_local std::string kept;
  *to = (kept = std::move(text)).c_str();
}

}  // namespace sheaf::bindings

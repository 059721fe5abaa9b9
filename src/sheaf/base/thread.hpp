#pragma once

#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include "sheaf/base/error.hpp"

namespace sheaf {

/// Throws an error that says what the thread was for, as in "cannot start a thread to `purpose`".
template <typename Work>
std::jthread StartThread(const char* purpose, Work&& work) {
  try {
    return std::jthread(std::forward<Work>(work));
  } catch (const std::system_error& error) {
    throw SystemError(std::string("cannot start a thread to ") + purpose, error.code().value());
  }
}

}  // namespace sheaf

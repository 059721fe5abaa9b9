#pragma once

#include <stdexcept>
#include <string>

namespace sheaf {

/// Something failed. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller asked for something that cannot work as asked: a bad option, name or call order.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The storage, or the way to it, failed. That says nothing about the stored data, and may pass.
class IoError : public Error {
 public:
  using Error::Error;
};

/// A system call failed. The message is "`action`: the system's reason".
class SystemError : public IoError {
 public:
  SystemError(const std::string& action, int code);
  int GetCode() const { return code_; }

 private:
  int code_;
};

}  // namespace sheaf

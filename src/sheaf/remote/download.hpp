#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "sheaf/base/bytes.hpp"

namespace sheaf {

/// A whole remote file, in a file without a name in the folder for temporary files.
class Download {
 public:
  using Fill = std::function<void(std::span<char>)>;

  /// Calls `fill` unless the process has this `identity` already. It keeps the latest when nobody uses it, since a
  /// job opens each input several times. Thread-safe.
  static std::shared_ptr<const Download> Of(const std::string& identity, std::uint64_t size, const Fill& fill);

  explicit Download(std::uint64_t size);
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download();

  ByteView View() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::span<char> bytes_;
};

}  // namespace sheaf

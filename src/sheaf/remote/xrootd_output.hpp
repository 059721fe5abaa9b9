#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "sheaf/base/bytes.hpp"
#include "sheaf/remote/retry.hpp"

namespace sheaf {

/// Whether `url` starts with root://, roots://, xroot:// or xroots://.
bool IsXRootDUrl(const std::string& url);

struct ServerOutputSettings {
  Patience patience;
  /// Bytes that the first write puts into the start of the file, and that tell it from any other.
  Bytes mark;
  std::string suffix = ".partial";  ///< Of the name that the file has until it is published.
  bool keepsReplaced = false;       ///< As NAME.old.N.
};

/// A file being written on a server: NAME.partial until it is published. It holds at most 32 MiB that the server has
/// not confirmed, and goes on after a lost connection or a restart if the server still has the rest. After any other
/// error, every call throws. Thread-safe.
class ServerOutput {
 public:
  ServerOutput() = default;
  ServerOutput(const ServerOutput&) = delete;
  ServerOutput& operator=(const ServerOutput&) = delete;
  virtual ~ServerOutput() = default;

  /// Returns before the server has answered. Sync before writing a range again.
  virtual void WriteAt(std::uint64_t offset, ByteView bytes) = 0;
  /// Fills all of `to` with what was written.
  virtual void ReadAt(std::uint64_t offset, std::span<char> to) = 0;
  virtual void Sync() = 0;
  /// Syncs and closes the file, and gives it its name.
  virtual void Publish() = 0;
  /// Closes the file, and removes it unless it `isWorthKeeping`. Returns its URL, without secrets, if it is kept.
  virtual std::string GiveUp(bool isWorthKeeping) noexcept = 0;
};

/// Sets aside a partial file that an earlier run left, and refuses to start beside a live one.
std::unique_ptr<ServerOutput> CreateXRootDFile(const std::string& url, const ServerOutputSettings& settings);

}  // namespace sheaf

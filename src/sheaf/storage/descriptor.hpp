#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "sheaf/base/bytes.hpp"

namespace sheaf {

/// An open file. Interrupted and short transfers are continued; every other failure throws SystemError with the path.
class Descriptor {
 public:
  Descriptor() = default;
  /// `flags` as for open(2), but O_NONBLOCK only keeps opening from waiting for the other end of a FIFO.
  /// A new file gets what the umask leaves of `mode`.
  Descriptor(const std::filesystem::path& path, int flags, mode_t mode = DEFFILEMODE);
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  /// Ignores errors; Close reports them.
  ~Descriptor();

  bool IsOpen() const { return fd_ >= 0; }
  int Get() const { return fd_; }
  const std::string& Path() const { return path_; }
  /// Names this very file, whatever becomes of its path.
  std::filesystem::path ProcPath() const { return "/proc/self/fd/" + std::to_string(fd_); }
  struct stat Stat() const;
  /// Whether `path` names this very file now.
  bool IsAt(const std::filesystem::path& path) const;

  /// Returns fewer bytes than asked only at the end of the file.
  std::size_t ReadAt(std::uint64_t offset, std::span<char> to) const;
  void WriteAt(std::uint64_t offset, ByteView bytes) const;
  /// One piece after another. None is empty.
  void WriteAt(std::uint64_t offset, std::span<const ByteView> pieces) const;
  void Preallocate(Span span) const;
  void Truncate(std::uint64_t size) const;
  void SetDirectIo(bool isOn) const;
  void Sync() const;
  void Close();

  /// Write locks on a range. They belong to this descriptor, not to the process: closing another descriptor of the
  /// file does not drop them. They do not exclude threads that share it.
  void Lock(Span span) const;
  bool TryLock(Span span) const;
  /// A read lock, which many can hold.
  bool TryLockShared(Span span) const;
  void Unlock(Span span) const;
  bool IsLockedByOthers(Span span) const;

 private:
  /// Repeats `call` while it is interrupted, and throws if it then returns a negative number.
  template <typename Call>
  auto Retry(const char* action, const Call& call) const;
  bool TryLock(short type, Span span) const;

  int fd_ = -1;
  std::string path_;
};

/// Whether the error means that the file system offers no locks.
bool MeansNoLocks(const SystemError& error);

/// Makes a new or changed name in `folder` durable.
void SyncFolder(const std::filesystem::path& folder);

/// The folder that holds `path`; "." for a bare name.
std::filesystem::path FolderOf(const std::filesystem::path& path);

}  // namespace sheaf

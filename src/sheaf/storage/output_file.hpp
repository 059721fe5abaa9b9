#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>

#include "sheaf/layout.hpp"
#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

struct OutputSettings {
  bool directIo = false;
  bool preallocate = false;
  Striping striping;
  std::string layoutOf;             ///< In place of `striping`: a file whose layout is kept, as CreateLike does.
  std::string suffix = ".partial";  ///< Of the name that the file has until it is published.
  Warn warn;
};

/// The file being written: NAME.partial until it is published, or a device such as /dev/null, which is written in
/// place and never renamed, removed, synced or preallocated. Writing and syncing are thread-safe.
class OutputFile {
 public:
  /// Creates the partial file and claims it until Publish or GiveUp. Sets aside one that an earlier run left, and
  /// refuses to start beside a live one.
  OutputFile(const std::filesystem::path& path, const OutputSettings& settings);

  /// What another rank needs to open the same file.
  struct Address {
    std::string path;
    bool isDevice = false;
  };
  /// Opens what another rank has created.
  OutputFile(const Address& address, const OutputSettings& settings);

  /// Claims an existing file, to finish it in place and publish it as `path`. Refuses one that is being written.
  OutputFile(const std::filesystem::path& existing, const std::filesystem::path& path);

  Address GetAddress() const { return {.path = working_, .isDevice = isDevice_}; }
  bool IsDevice() const { return isDevice_; }
  const Descriptor& GetDescriptor() const { return file_; }
  const Layout& GetLayout() const { return layout_; }
  /// Offsets and lengths of writes must be multiples of it. 1 without Direct I/O.
  std::uint64_t IoAlignment() const { return ioAlignment_; }

  /// Called with each extent before it is written.
  void Prepare(Span extent) const;
  void WriteAt(std::uint64_t offset, ByteView bytes);
  void WriteAt(std::uint64_t offset, std::span<const ByteView> pieces);
  /// Whether writes go to the page cache first.
  bool IsBuffered() const { return !isDevice_ && ioAlignment_ == 1; }
  /// The first bytes of the file, or fewer if it is shorter.
  Bytes ReadStart(std::size_t size) const;
  void Truncate(std::uint64_t size);
  /// Does nothing if nothing was written since the last call.
  void Sync();

  /// Closes the file and gives it its name, durably. It must have been synced.
  void Publish();
  void Close() { file_.Close(); }
  /// Closes the partial file and ends the claim. Removes it unless it `isWorthKeeping`. Returns whether it remains.
  bool GiveUp(bool isWorthKeeping) noexcept;

 private:
  void Create(const OutputSettings& settings);

  std::filesystem::path final_;
  std::filesystem::path working_;
  bool isDevice_ = false;
  bool preallocates_ = false;
  std::uint64_t ioAlignment_ = 1;
  Descriptor file_;
  /// Holds the lock that tells other jobs that the file is live. It outlasts `file_`, which is closed before the
  /// rename so that an error from close can still prevent it.
  Descriptor claim_;
  Layout layout_;
  std::atomic<bool> isDirty_ = false;
};

/// Throws if a running job is writing the file at `path`. Says nothing where the file system has no locks.
void RequireNotLive(const std::filesystem::path& path);

}  // namespace sheaf

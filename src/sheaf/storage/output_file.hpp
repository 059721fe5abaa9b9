#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "sheaf/base/clock.hpp"
#include "sheaf/layout.hpp"
#include "sheaf/storage/descriptor.hpp"
#include "sheaf/storage/file_system.hpp"
#include "sheaf/storage/output_names.hpp"
#include "sheaf/storage/permissions.hpp"
#include "sheaf/storage/written_marks.hpp"

namespace sheaf {

struct OutputSettings {
  bool directIo = false;
  bool preallocate = false;
  Striping striping;
  /// The file that this is a copy of. The copy is no more open than it, and keeps its layout as CreateLike does.
  std::string original;
  std::string suffix = kPartialSuffix;  ///< Of the name that the file has until it is published.
  int ranks = 1;                        ///< They share the cost of watching the file.
  Warn warn;
  LeftoverCheck checkLeftover;
};

/// The file being written: NAME.partial until it is published, or a device such as /dev/null, which is written in
/// place and never renamed, removed, synced, checked or preallocated. It is never more open than the file that it
/// replaces. A relative path keeps its meaning when the working folder changes. Writing and syncing are thread-safe.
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
  /// Opens what another rank has created, and claims it too until Close.
  OutputFile(const Address& address, const OutputSettings& settings);

  /// Claims an existing file, to finish it in place and publish it as `path`. Refuses one that is being written.
  OutputFile(const std::filesystem::path& existing, const std::filesystem::path& path);

  /// Makes that file ready for a job that goes on writing it.
  void GoOn(const OutputSettings& settings);
  void StopDirectIo();

  Address GetAddress() const { return {.path = working_, .isDevice = isDevice_}; }
  bool IsDevice() const { return isDevice_; }
  const Descriptor& GetDescriptor() const { return file_; }
  const Layout& GetLayout() const { return layout_; }
  /// Offsets and lengths of writes must be multiples of it. 1 without Direct I/O.
  std::uint64_t IoAlignment() const { return ioAlignment_; }

  /// Called with each extent before it is written: preallocates it if that was asked for, and watches it.
  void Prepare(Span extent);
  /// Has RequireUnchanged cover what will be written to `extent`.
  void Watch(Span extent);
  /// Throws if it sees that the file has shrunk.
  void WriteAt(std::uint64_t offset, ByteView bytes);
  void WriteAt(std::uint64_t offset, std::span<const ByteView> pieces);
  /// Whether writes go to the page cache first.
  bool IsBuffered() const { return !isDevice_ && ioAlignment_ == 1; }
  /// The first bytes of the file, or fewer if it is shorter.
  Bytes ReadStart(std::size_t size) const;
  void Truncate(std::uint64_t size);
  /// Does nothing if nothing was written since the last call.
  void Sync();

  /// Throws if the file has lost its name. Does not look while looking has taken more than a hundredth of the time.
  void LookForName();
  /// From now on, the file must not get shorter than it is.
  void NoteSize();
  /// Throws unless the marks of what this rank has written are in the file. Nothing may write meanwhile.
  void RequireUnchanged();

  /// Keeps a file that is finished in place from getting more open than it is.
  void StayAsPrivate() { limit_ = ReadPermissions(working_); }
  /// Has Publish keep the file that it replaces as NAME.old.N, and tell `warn`.
  void KeepReplaced(Warn warn) { onKept_ = std::move(warn); }
  /// Closes the file and gives it its name, durably. It must have been synced.
  void Publish();
  /// Instead, for a file with another suffix that many will write: gives it the name of a partial file, durably.
  void LeaveAsPartial(const Warn& warn);
  void Close() { file_.Close(); }
  /// Closes the partial file and ends the claim. Removes it unless it `isWorthKeeping`, and rescues it if it is and has
  /// lost its name. Returns where it remains, or an empty text.
  std::string GiveUp(bool isWorthKeeping) noexcept;

 private:
  static constexpr std::uint64_t kBytesCheckedWhole = std::uint64_t{16} << 20U;

  void Create(const OutputSettings& settings);
  void Apply(const OutputSettings& settings, const FileSystem& fileSystem);
  /// Those of the file that this one replaces, within `limit_`.
  std::optional<Permissions> ReplacedPermissions() const;
  /// A path that means now what `path` meant when the file was opened.
  std::filesystem::path Anchored(const std::filesystem::path& path) const;
  void RequireName(const Descriptor& file) const;
  void RequireSize(const Descriptor& file) const;
  void ExpectSize(std::uint64_t size);
  template <typename Look>
  void IfAffordable(const Look& look);

  std::filesystem::path final_;
  std::filesystem::path working_;
  std::filesystem::path absolute_;  ///< Of `working_`.
  Descriptor workingFolder_;        ///< The process's, when the file was opened.
  bool isDevice_ = false;
  bool preallocates_ = false;
  std::uint64_t ioAlignment_ = 1;
  Descriptor file_;
  /// Holds the lock that tells other jobs that the file is live. It outlasts `file_`, which is closed before the
  /// rename so that an error from close can still prevent it.
  Descriptor claim_;
  Layout layout_;
  std::optional<Permissions> limit_;
  Warn onKept_;
  std::atomic<bool> isDirty_ = false;

  int sharers_ = 1;  ///< Of the time for looking at the file.
  Stopwatch age_;
  std::atomic<double> secondsLooked_ = 0;
  std::atomic<std::uint64_t> leastSize_ = 0;
  WrittenMarks marks_{kBytesCheckedWhole};
};

}  // namespace sheaf

#include "sheaf/storage/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/failure.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/storage/file_system.hpp"

namespace sheaf {
namespace {

namespace fs = std::filesystem;

/// The byte whose lock says that a job is writing. The lock ends with its process, so it is never stale.
constexpr Span kClaim{.offset = 0, .length = 1};

[[noreturn]] void ThrowLive(const fs::path& path) {
  throw Error(Format("another job is writing '{}'; wait for it to end, or choose another output", path.string()));
}

/// Locks the file at `path`, or throws if another job has. Where there are no locks, nobody can tell.
Descriptor Claim(const fs::path& path) {
  Descriptor file(path, O_WRONLY | O_NONBLOCK);
  try {
    if (!file.TryLock(kClaim) || !file.IsAt(path)) ThrowLive(path);
  } catch (const SystemError& error) {
    if (!MeansNoLocks(error)) throw;
  }
  return file;
}

void Rename(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) == 0) return;
  const int code = errno;
  throw SystemError(Format("cannot rename '{}' to '{}'", from.string(), to.string()), code);
}

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

void SetAside(const fs::path& partial, const OutputSettings& settings) {
  const Descriptor claim = fs::is_regular_file(partial) ? Claim(partial) : Descriptor();
  fs::path aside;
  for (int number = 1; aside.empty() || Exists(aside); ++number) aside = Format("{}.{}", partial.string(), number);
  Rename(partial, aside);
  settings.warn(Format("an earlier run left '{}'; it is now '{}', for 'sheaf recover' or for you to remove",
                       partial.string(), aside.string()));
}

/// Where a write to `path` would end up: a symbolic link keeps pointing at the new file.
fs::path FollowLinks(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int i = 0; i < kMostLinks && fs::is_symlink(path, ignored); ++i) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

/// Whether `path` is something other than a file that a rename may replace. Throws if it cannot be written at all.
bool IsDevicePath(const fs::path& path) {
  if (path.empty()) throw UsageError("the output's name is empty");
  if (!SchemeOf(path.string()).empty()) {
    throw UsageError(Format("'{}' is a URL, and only a file can be written here", Redact(path)));
  }
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_directory(status) || !path.has_filename()) {
    throw Error(Format("cannot write '{}': it is a folder; name a file", path.string()));
  }
  if (fs::is_fifo(status) || fs::is_socket(status)) {
    throw Error(Format("cannot write '{}': a ROOT file needs seeking, which a pipe does not offer", path.string()));
  }
  return fs::exists(status) && !fs::is_regular_file(status);
}

}  // namespace

OutputFile::OutputFile(const fs::path& path, const OutputSettings& settings) : isDevice_(IsDevicePath(path)) {
  if (!isDevice_) {
    final_ = FollowLinks(path);
    working_ = final_.string() + settings.suffix;
    Create(settings);
    return;
  }
  if (settings.directIo || settings.striping != Striping{}) {
    throw UsageError(Format("'{}' is not a regular file, so it has no {}; leave that option out", path.string(),
                            settings.directIo ? "Direct I/O" : "stripes"));
  }
  final_ = working_ = path;
  file_ = Descriptor(path, O_WRONLY | O_NOCTTY);
  layout_ = {.fileSystem = "device", .blockSize = 4 * kKiB, .striping = {}};
}

void OutputFile::Create(const OutputSettings& settings) {
  FileSystem fileSystem;
  try {
    fileSystem = ExamineFileSystem(FolderOf(final_));
  } catch (const SystemError& error) {
    throw SystemError(Format("cannot create '{}'", final_.string()), error.GetCode());
  }
  if (Exists(working_)) SetAside(working_, settings);
  try {
    file_ = settings.layoutOf.empty() ? CreateStriped(working_, O_RDWR, settings.striping, fileSystem)
                                      : CreateLike(working_, O_RDWR, settings.layoutOf, fileSystem, settings.warn);
  } catch (const SystemError& error) {
    if (error.GetCode() == EEXIST) ThrowLive(working_);
    throw;
  }
  claim_ = Claim(working_);
  // Between creating and claiming, a job starting at the same moment may have taken the file for an old one.
  if (!file_.IsAt(working_)) ThrowLive(working_);

  try {
    layout_ = ReadLayout(file_, fileSystem);
    if (settings.directIo) ioAlignment_ = EnableDirectIo(file_, fileSystem);
    preallocates_ = settings.preallocate;
    Prepare({.offset = 0, .length = 1});  // Fails now if the file system cannot.
  } catch (...) {
    GiveUp(false);
    throw;
  }
}

OutputFile::OutputFile(const Address& address, const OutputSettings& settings)
    : working_(address.path),
      isDevice_(address.isDevice),
      preallocates_(settings.preallocate && !isDevice_),
      file_(working_, (isDevice_ ? O_WRONLY : O_RDWR) | O_NOCTTY) {
  if (settings.directIo) ioAlignment_ = EnableDirectIo(file_, ExamineFileSystem(FolderOf(working_)));
}

OutputFile::OutputFile(const fs::path& existing, const fs::path& path)
    : final_(FollowLinks(path)), working_(FollowLinks(existing)), file_(working_, O_RDWR), claim_(Claim(working_)) {
  if (IsDevicePath(path)) throw UsageError(Format("'{}' is not a regular file", path.string()));
}

void OutputFile::Prepare(Span extent) const {
  if (preallocates_) file_.Preallocate(extent);
}

void OutputFile::WriteAt(std::uint64_t offset, ByteView bytes) {
  file_.WriteAt(offset, bytes);
  isDirty_ = true;
}

void OutputFile::WriteAt(std::uint64_t offset, std::span<const ByteView> pieces) {
  file_.WriteAt(offset, pieces);
  isDirty_ = true;
}

Bytes OutputFile::ReadStart(std::size_t size) const {
  Buffer buffer;
  const std::span<char> block = buffer.Reserve(RoundUp(size, ioAlignment_));
  return {block.data(), std::min(size, file_.ReadAt(0, block))};
}

void OutputFile::Truncate(std::uint64_t size) {
  if (isDevice_) return;
  file_.Truncate(size);
  isDirty_ = true;
}

void OutputFile::Sync() {
  if (!isDevice_ && isDirty_.exchange(false)) file_.Sync();
}

void OutputFile::Publish() {
  file_.Close();
  if (isDevice_) return;
  if (!claim_.IsAt(working_)) {
    throw Error(Format("'{}' was moved or replaced while it was being written", working_.string()));
  }
  // A private file stays private when it is replaced. Where modes cannot be set, there is nothing to keep.
  struct stat old{};
  if (stat(final_.c_str(), &old) == 0) fchmod(claim_.Get(), old.st_mode & 0777U);
  Rename(working_, final_);
  claim_ = {};
  SyncFolder(FolderOf(final_));
}

bool OutputFile::GiveUp(bool isWorthKeeping) noexcept {
  bool isOurs = false;
  Failure().Catch([&] { isOurs = claim_.IsOpen() && claim_.IsAt(working_); });
  if (isOurs && !isWorthKeeping) unlink(working_.c_str());
  file_ = {};
  claim_ = {};
  return isOurs && isWorthKeeping;
}

void RequireNotLive(const fs::path& path) {
  try {
    if (Descriptor(path, O_RDONLY | O_NONBLOCK).IsLockedByOthers(kClaim)) {
      throw Error(Format("a job is still writing '{}'; wait for it to end", path.string()));
    }
  } catch (const SystemError& error) {
    if (!MeansNoLocks(error)) throw;
  }
}

}  // namespace sheaf

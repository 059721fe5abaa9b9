#include "sheaf/storage/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/storage/claim.hpp"
#include "sheaf/storage/file_system.hpp"
#include "sheaf/storage/rescue.hpp"

namespace sheaf {
namespace {

namespace fs = std::filesystem;

Descriptor OpenWorkingFolder(bool isNeeded) { return isNeeded ? Descriptor(".", O_PATH | O_DIRECTORY) : Descriptor(); }

fs::path AbsoluteIfPossible(const fs::path& path) {
  std::error_code ignored;
  return fs::absolute(path, ignored);
}

}  // namespace

OutputFile::OutputFile(const fs::path& path, const OutputSettings& settings)
    : isDevice_(IsDevicePath(path)), marks_(kBytesCheckedWhole / settings.ranks) {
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
  absolute_ = AbsoluteIfPossible(working_);
  workingFolder_ = OpenWorkingFolder(working_.is_relative());
  RequireNotLiveOutput(final_);
  if (!settings.original.empty()) limit_ = ReadPermissions(settings.original);
  std::optional<Permissions> permissions = ReplacedPermissions();
  if (!permissions && limit_ && !limit_->IsPublic()) permissions = limit_;
  if (Exists(working_)) SetAside(working_, permissions, settings.warn, settings.checkLeftover);

  // A file that is opened while it is too open can be read for good. The other ranks must be able to open it.
  const mode_t mode = kPrivateMode | (permissions ? 0 : DEFFILEMODE & (limit_ ? limit_->mode : DEFFILEMODE));
  if (permissions) permissions->mode |= kPrivateMode;
  try {
    file_ = settings.original.empty() ? CreateStriped(working_, mode, settings.striping, fileSystem)
                                      : CreateLike(working_, mode, settings.original, fileSystem, settings.warn);
  } catch (const SystemError& error) {
    if (error.GetCode() == EEXIST) ThrowLive(working_);
    throw;
  }
  claim_ = Claim(working_);
  // Between creating and claiming, a job starting at the same moment may have taken the file for an old one.
  if (!file_.IsAt(working_)) ThrowLive(working_);

  try {
    if (permissions) Grant(file_, *permissions);
    Apply(settings, fileSystem);
  } catch (...) {
    GiveUp(false);
    throw;
  }
}

void OutputFile::Apply(const OutputSettings& settings, const FileSystem& fileSystem) {
  if (settings.ranks > 1) ShareClaim(claim_);
  layout_ = ReadLayout(file_, fileSystem);
  if (settings.directIo) ioAlignment_ = EnableDirectIo(file_, fileSystem);
  preallocates_ = settings.preallocate;
  Prepare({.offset = 0, .length = 1});  // Fails now if the file system cannot. The head's write starts in it.
}

void OutputFile::GoOn(const OutputSettings& settings) { Apply(settings, ExamineFileSystem(FolderOf(working_))); }

void OutputFile::StopDirectIo() {
  if (std::exchange(ioAlignment_, 1) > 1) file_.SetDirectIo(false);
}

void OutputFile::LeaveAsPartial(const Warn& warn) {
  RequireName(claim_);
  const fs::path partial = final_.string() + kPartialSuffix;
  if (Exists(partial)) SetAside(partial, ReplacedPermissions(), warn, {});
  Rename(working_, partial);
  file_ = {};
  claim_ = {};
  SyncFolder(FolderOf(partial));
}

OutputFile::OutputFile(const Address& address, const OutputSettings& settings)
    : working_(address.path),
      workingFolder_(OpenWorkingFolder(working_.is_relative())),
      isDevice_(address.isDevice),
      preallocates_(settings.preallocate && !isDevice_),
      file_(working_, (isDevice_ ? O_WRONLY : O_RDWR) | O_NOCTTY),
      sharers_(settings.ranks),
      marks_(kBytesCheckedWhole / settings.ranks) {
  if (!isDevice_) JoinClaim(file_);
  if (settings.directIo) ioAlignment_ = EnableDirectIo(file_, ExamineFileSystem(FolderOf(working_)));
}

OutputFile::OutputFile(const fs::path& existing, const fs::path& path)
    : final_(FollowLinks(path)),
      working_(FollowLinks(existing)),
      absolute_(AbsoluteIfPossible(working_)),
      workingFolder_(OpenWorkingFolder(final_.is_relative() || working_.is_relative())),
      claim_(Claim(working_)) {
  if (IsDevicePath(path)) throw UsageError(Format("'{}' is not a regular file", path.string()));
  file_ = Descriptor(working_, O_RDWR);
  RequireName(claim_);
  if (!claim_.IsAt(final_)) RequireNotLiveOutput(final_);
  NoteSize();
}

std::optional<Permissions> OutputFile::ReplacedPermissions() const {
  const auto replaced = ReadPermissions(Anchored(final_));
  return replaced && limit_ ? Narrow(*replaced, *limit_) : replaced;
}

fs::path OutputFile::Anchored(const fs::path& path) const {
  return path.is_absolute() || workingFolder_.IsAt(".") ? path : workingFolder_.ProcPath() / path;
}

void OutputFile::Prepare(Span extent) {
  if (preallocates_) file_.Preallocate(extent);
  Watch(extent);
}

void OutputFile::Watch(Span extent) {
  if (!isDevice_) marks_.Watch(extent);
}

// On a cluster's file system, each look is a request to its servers.
template <typename Look>
void OutputFile::IfAffordable(const Look& look) {
  constexpr double kFreeSeconds = 0.02;
  if (isDevice_ || secondsLooked_ * sharers_ > kFreeSeconds + (age_.Seconds() / 100)) return;
  const Stopwatch watch;
  look();
  secondsLooked_ += watch.Seconds();
}

void OutputFile::WriteAt(std::uint64_t offset, ByteView bytes) { WriteAt(offset, std::span(&bytes, 1)); }

void OutputFile::WriteAt(std::uint64_t offset, std::span<const ByteView> pieces) {
  IfAffordable([&] { RequireSize(file_); });
  file_.WriteAt(offset, pieces);
  if (isDevice_) return;
  isDirty_ = true;
  marks_.Note(offset, pieces);
  std::uint64_t size = 0;
  for (const ByteView piece : pieces) size += piece.size();
  if (size > 0) ExpectSize(offset + size);
}

Bytes OutputFile::ReadStart(std::size_t size) const {
  Buffer buffer;
  const std::span<char> block = buffer.Reserve(RoundUp(size, ioAlignment_));
  return {block.data(), std::min(size, file_.ReadAt(0, block))};
}

void OutputFile::Truncate(std::uint64_t size) {
  if (isDevice_) return;
  RequireSize(file_);
  file_.Truncate(size);
  leastSize_ = size;
  isDirty_ = true;
}

void OutputFile::Sync() {
  if (!isDevice_ && isDirty_.exchange(false)) file_.Sync();
}

void OutputFile::RequireName(const Descriptor& file) const {
  const fs::path working = Anchored(working_);
  if (file.IsAt(working)) return;
  throw Error(Format("'{}' was {} while it was being written", working_.string(),
                     file.Stat().st_nlink == 0 && !Exists(working) ? "removed" : "moved or replaced"));
}

void OutputFile::RequireSize(const Descriptor& file) const {
  const std::uint64_t least = leastSize_;  // First, as other threads go on writing.
  if (const std::uint64_t size = file.Stat().st_size; size < least) {
    throw Error(
        Format("'{}' was changed while it was being written, by another program or by the storage: it has {} "
               "bytes instead of {} or more",
               working_.string(), size, least));
  }
}

void OutputFile::ExpectSize(std::uint64_t size) {
  std::uint64_t known = leastSize_;
  while (known < size && !leastSize_.compare_exchange_weak(known, size)) {
  }
}

void OutputFile::LookForName() {
  IfAffordable([&] { RequireName(file_); });
}

void OutputFile::NoteSize() {
  if (!isDevice_) ExpectSize(file_.Stat().st_size);
}

void OutputFile::RequireUnchanged() {
  if (isDevice_) return;
  RequireSize(file_);
  if (!IsBuffered()) file_.SetDirectIo(false);
  const auto changed = marks_.FindChange(file_);
  if (!IsBuffered()) file_.SetDirectIo(true);
  if (!changed) return;
  throw Error(
      Format("'{}' was changed while it was being written, by another program or by the storage: the {} bytes "
             "at offset {} are not those that were written",
             working_.string(), changed->length, changed->offset));
}

void OutputFile::Publish() {
  file_.Close();
  if (isDevice_) return;
  RequireName(claim_);
  RequireSize(claim_);
  const fs::path working = Anchored(working_);
  const fs::path final = Anchored(final_);
  if (const auto permissions = ReplacedPermissions()) Grant(claim_, *permissions);
  std::error_code ignored;
  if (onKept_ && fs::is_regular_file(final, ignored) && !fs::is_empty(final, ignored) && !claim_.IsAt(final)) {
    const fs::path kept = FreeName(final.string() + ".old");
    Rename(final, kept);
    onKept_(Format("the earlier '{}' is kept as '{}'; remove it if you do not need it", final_.string(),
                   (final_.parent_path() / kept.filename()).string()));
  }
  Rename(working, final);
  claim_ = {};
  SyncFolder(FolderOf(final));
}

std::string OutputFile::GiveUp(bool isWorthKeeping) noexcept {
  std::string kept;
  try {
    if (claim_.IsOpen()) {
      const fs::path working = Anchored(working_);
      if (!isWorthKeeping) {
        if (claim_.IsAt(working)) unlink(working.c_str());
      } else {
        kept = claim_.IsAt(working_) ? working_ : Rescue(claim_, absolute_);
      }
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sheaf: what was written to '%s' cannot be saved: %s\n", working_.c_str(), error.what());
  }
  file_ = {};
  claim_ = {};
  return kept;
}

}  // namespace sheaf

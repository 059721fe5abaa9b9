#include "sheaf/storage/claim.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "sheaf/base/clock.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/storage/file_system.hpp"

namespace sheaf {
namespace {

constexpr Span kAllClaims{.offset = 0, .length = 2};
constexpr Span kOtherRanksClaim{.offset = 1, .length = 1};

/// Returns false if the file system has no locks.
template <typename Step>
bool WithLocks(const Step& step) {
  try {
    step();
    return true;
  } catch (const SystemError& error) {
    if (!MeansNoLocks(error)) throw;
    return false;
  }
}

bool IsSaidToShareLocks(const FileSystem& fileSystem) {
  const char* named = std::getenv("SHEAF_SHARED_LOCKS");  // NOLINT(concurrency-mt-unsafe)
  return named != nullptr && Format(":{}:", named).find(Format(":{}:", fileSystem.mountPoint)) != std::string::npos;
}

}  // namespace

void ThrowLive(const std::filesystem::path& path) {
  throw LiveError(Format("another job is writing '{}'; wait for it to end, or choose another output", path.string()));
}

Descriptor Claim(const std::filesystem::path& path) {
  Descriptor file(path, O_RDWR | O_NONBLOCK);
  WithLocks([&] {
    if (!file.TryLock(kAllClaims) || !file.IsAt(path)) ThrowLive(path);
  });
  return file;
}

void JoinClaim(const Descriptor& file) {
  WithLocks([&] {
    if (!file.TryLockShared(kOtherRanksClaim)) ThrowLive(file.Path());
  });
}

void AwaitSharedClaim(const Descriptor& file) {
  for (Backoff backoff(std::chrono::milliseconds(200)); !file.TryLockShared(kOtherRanksClaim); backoff.Pause()) {
    ThrowIfStopped();
  }
}

void EndAllLocks(const Descriptor& file) noexcept {
  try {
    file.Unlock({.offset = 0, .length = 0});
  } catch (const std::exception&) {
    return;  // They end with the descriptor.
  }
}

void ShareClaim(const Descriptor& claim) {
  WithLocks([&] { claim.Unlock(kOtherRanksClaim); });
}

bool IsClaimed(const std::filesystem::path& path) {
  bool isClaimed = false;
  WithLocks([&] { isClaimed = Descriptor(path, O_RDONLY | O_NONBLOCK).IsLockedByOthers(kAllClaims); });
  return isClaimed;
}

void RequireNotLive(const std::filesystem::path& path) {
  if (IsClaimed(path)) throw Error(Format("a job is still writing '{}'; wait for it to end", path.string()));
}

bool ShowsClaims(const std::filesystem::path& path) {
  const FileSystem fileSystem = ExamineFileSystem(FolderOf(std::filesystem::canonical(path)));
  // BeeGFS keeps locks to one node unless its client is set up otherwise, which the mount does not show.
  return (fileSystem.name != "beegfs" || IsSaidToShareLocks(fileSystem)) &&
         OptionAgainstSharedLocks(fileSystem).empty() &&
         WithLocks([&] { Descriptor(path, O_RDWR | O_NONBLOCK).TryLock(kAllClaims); });
}

std::string DoubtAboutLocks(const Descriptor& file) {
  const FileSystem fileSystem = ExamineFileSystem(FolderOf(file.Path()));
  if (const std::string option = OptionAgainstSharedLocks(fileSystem); !option.empty()) {
    return Format("{} is mounted with {}, which keeps locks to one node", fileSystem.mountPoint, option);
  }
  const std::string& name = fileSystem.name;
  const bool isKnown = name == "cephfs" || name == "lustre" || name == "gpfs" || name == "nfs" || name == "nfs4";
  if (isKnown || IsOnOwnDisk(file) || IsSaidToShareLocks(fileSystem)) return {};
  return Format(
      "{} is not known to share locks between nodes (if 'sheaf-sweep check' on several nodes shows that it does, set "
      "SHEAF_SHARED_LOCKS={})",
      name, fileSystem.mountPoint);
}

}  // namespace sheaf

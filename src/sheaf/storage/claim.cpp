#include "sheaf/storage/claim.hpp"

#include <fcntl.h>

#include "sheaf/base/format.hpp"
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

}  // namespace

void ThrowLive(const std::filesystem::path& path) {
  throw Error(Format("another job is writing '{}'; wait for it to end, or choose another output", path.string()));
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

void ShareClaim(const Descriptor& claim) {
  WithLocks([&] { claim.Unlock(kOtherRanksClaim); });
}

void RequireNotLive(const std::filesystem::path& path) {
  WithLocks([&] {
    if (Descriptor(path, O_RDONLY | O_NONBLOCK).IsLockedByOthers(kAllClaims)) {
      throw Error(Format("a job is still writing '{}'; wait for it to end", path.string()));
    }
  });
}

bool ShowsClaims(const std::filesystem::path& path) {
  const FileSystem fileSystem = ExamineFileSystem(FolderOf(std::filesystem::canonical(path)));
  // BeeGFS keeps locks to one node unless its client is set up otherwise, which the mount does not show.
  return fileSystem.name != "beegfs" && OptionAgainstSharedLocks(fileSystem).empty() &&
         WithLocks([&] { Descriptor(path, O_RDWR | O_NONBLOCK).TryLock(kAllClaims); });
}

}  // namespace sheaf

#pragma once

#include <filesystem>

#include "sheaf/storage/descriptor.hpp"

// Locks on a partial file tell that a job is writing it: rank 0 locks its first byte, and the other ranks share a lock
// on the second. They end with their processes, so they are never stale. Where there are no locks, nobody can tell.
namespace sheaf {

class LiveError : public Error {
 public:
  using Error::Error;
};
[[noreturn]] void ThrowLive(const std::filesystem::path& path);

/// Opens the file and takes rank 0's claim, which lasts as long as the result. Throws if any rank of another job has
/// one.
Descriptor Claim(const std::filesystem::path& path);
/// Takes the claim of another rank, which lasts as long as `file`.
void JoinClaim(const Descriptor& file);
/// The same, but it waits for a claim of rank 0 to end, and throws where there are no locks.
void AwaitSharedClaim(const Descriptor& file);
/// Also where a forked child has the file open, and would keep them after it is closed here.
void EndAllLocks(const Descriptor& file) noexcept;
/// Lets other ranks join.
void ShareClaim(const Descriptor& claim);

/// Whether a running job is writing the file at `path`.
bool IsClaimed(const std::filesystem::path& path);
/// Throws if so.
void RequireNotLive(const std::filesystem::path& path);
/// Whether the claims of jobs on all nodes can be seen here, as far as the mount tells.
bool ShowsClaims(const std::filesystem::path& path);
/// Why locks on `file` may not reach other nodes. Empty if the file system is known to share them, or
/// SHEAF_SHARED_LOCKS names its mount point.
std::string DoubtAboutLocks(const Descriptor& file);

}  // namespace sheaf

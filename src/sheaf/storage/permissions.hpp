#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>

#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

/// The mode of a file that only its owner may use.
constexpr mode_t kPrivateMode = S_IRUSR | S_IWUSR;

/// Who may use a file.
struct Permissions {
  uid_t owner = 0;
  gid_t group = 0;
  mode_t mode = 0;
  Bytes acl;  ///< The POSIX access ACL as the kernel gives it, or empty.

  bool IsPublic() const { return acl.empty() && (mode & S_IRGRP) != 0 && (mode & S_IROTH) != 0; }
  bool operator==(const Permissions&) const = default;
};

/// Nothing unless there is a regular file at `path`.
std::optional<Permissions> ReadPermissions(const std::filesystem::path& path);

/// `permissions`, without what they give to somebody but the owner whom `limit` does not give it.
Permissions Narrow(Permissions permissions, const Permissions& limit);

/// Gives them to `file` as far as this user and the file system can, and less where the group or the ACL cannot be set.
/// At no moment does the file give more than it did before or does after.
void Grant(const Descriptor& file, Permissions permissions);

}  // namespace sheaf

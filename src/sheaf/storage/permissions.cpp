#include "sheaf/storage/permissions.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "sheaf/base/format.hpp"
#include "sheaf/storage/attribute.hpp"

namespace sheaf {
namespace {

constexpr const char* kAclAttribute = "system.posix_acl_access";

Permissions PermissionsOf(const struct stat& status, Bytes acl) {
  return {.owner = status.st_uid, .group = status.st_gid, .mode = status.st_mode & ACCESSPERMS, .acl = std::move(acl)};
}

/// The bits for group and others that everybody has, whichever class they are in. An ACL may deny anything to anybody.
mode_t GivenToAll(const Permissions& permissions) {
  const mode_t both = permissions.acl.empty() ? permissions.mode & (permissions.mode >> 3U) & S_IRWXO : 0;
  return (both << 3U) | both;
}

}  // namespace

std::optional<Permissions> ReadPermissions(const std::filesystem::path& path) {
  struct stat status{};
  Bytes acl(XATTR_SIZE_MAX, '\0');
  const bool exists = stat(path.c_str(), &status) == 0;
  const ssize_t size = exists ? getxattr(path.c_str(), kAclAttribute, acl.data(), acl.size()) : -1;
  constexpr std::array kMeanNone{ENOENT, ENOTDIR, ELOOP, ENAMETOOLONG, ESTALE, ENODATA, EOPNOTSUPP};
  if (const int code = errno; size < 0 && std::ranges::count(kMeanNone, code) == 0) {
    throw SystemError(Format("cannot examine '{}'", path.string()), code);
  }
  if (!exists || !S_ISREG(status.st_mode)) return std::nullopt;
  return PermissionsOf(status, acl.substr(0, size < 0 ? 0 : size));
}

Permissions Narrow(Permissions permissions, const Permissions& limit) {
  const bool hasSameClasses = permissions.group == limit.group && permissions.acl == limit.acl;
  const mode_t mode = permissions.mode & (S_IRWXU | (hasSameClasses ? limit.mode : GivenToAll(limit)));
  if (!limit.IsPublic()) permissions.owner = limit.owner;
  if (mode == permissions.mode) return permissions;
  permissions.mode = permissions.acl.empty() ? mode : mode & S_IRWXU;
  permissions.acl.clear();
  return permissions;
}

void Grant(const Descriptor& file, Permissions permissions) {
  const Permissions present = PermissionsOf(file.Stat(), ReadAttribute(file, kAclAttribute).value_or(""));
  const int fd = file.Get();
  // Where modes cannot be set, there is nothing to keep.
  if (present == permissions || fchmod(fd, kPrivateMode) != 0) return;
  // Only root can give a file away.
  if (fchown(fd, permissions.owner, permissions.group) != 0 &&
      fchown(fd, static_cast<uid_t>(-1), permissions.group) != 0 && present.group != permissions.group) {
    permissions.mode &= S_IRWXU | GivenToAll(permissions);
    permissions.acl.clear();
  }
  // A new file may have inherited an ACL from its folder, which the mode would bring into force.
  const bool hasAcl = permissions.acl.empty()
                          ? present.acl.empty() || fremovexattr(fd, kAclAttribute) == 0
                          : fsetxattr(fd, kAclAttribute, permissions.acl.data(), permissions.acl.size(), 0) == 0;
  fchmod(fd, hasAcl ? permissions.mode : permissions.mode & S_IRWXU);
}

}  // namespace sheaf

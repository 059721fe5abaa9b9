#include "sheaf/storage/attribute.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>

#include <cerrno>

#include "sheaf/base/format.hpp"

namespace sheaf {

std::optional<Bytes> ReadAttribute(const Descriptor& file, const std::string& name) {
  Bytes value(XATTR_SIZE_MAX, '\0');
  const ssize_t size = fgetxattr(file.Get(), name.c_str(), value.data(), value.size());
  if (size >= 0) return value.substr(0, size);
  const int code = errno;
  if (code == ENODATA || code == EOPNOTSUPP) return std::nullopt;
  throw SystemError(Format("cannot read the attribute {} of '{}'", name, file.Path()), code);
}

}  // namespace sheaf

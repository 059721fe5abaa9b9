#include "sheaf/storage/attribute.hpp"

#include <fcntl.h>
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

std::optional<Bytes> ReadFolderAttribute(const std::filesystem::path& folder, const std::string& name) {
  try {
    return ReadAttribute(Descriptor(folder, O_RDONLY | O_DIRECTORY), name);
  } catch (const SystemError& error) {
    if (error.GetCode() != EACCES) throw;
    return std::nullopt;
  }
}

}  // namespace sheaf

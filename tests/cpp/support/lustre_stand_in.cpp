// A stand-in for the Lustre client, preloaded into the command. It knows nothing of layouts: it notes the calls that
// sheaf makes and answers with what the test prepared. tests/command/lustre.py describes the folder that it uses.
#include <fcntl.h>
#include <mntent.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

namespace fs = std::filesystem;

fs::path Folder() { return std::getenv("SHEAF_LUSTRE_STAND_IN"); }

bool IsOnLustre(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(path, ignored).string().starts_with((Folder() / "mount").string());
}

bool IsOnLustre(int fd) { return IsOnLustre("/proc/self/fd/" + std::to_string(fd)); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,modernize-avoid-variadic-functions)
extern "C" {

FILE* setmntent(const char* /*table*/, const char* mode) { return fopen((Folder() / "mounts").c_str(), mode); }

int statfs(const char* path, struct statfs* status) {
  const auto result = static_cast<int>(syscall(SYS_statfs, path, status));
  if (result == 0 && IsOnLustre(path)) status->f_type = 0x0BD00BD0;
  return result;
}

int open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const auto mode = va_arg(arguments, mode_t);
  va_end(arguments);
  if ((flags & O_CREAT) != 0 && IsOnLustre(path)) std::ofstream(Folder() / "flags") << flags;
  return openat(AT_FDCWD, path, flags, mode);
}

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  auto* const argument = va_arg(arguments, char*);
  va_end(arguments);
  if (!IsOnLustre(fd)) return static_cast<int>(syscall(SYS_ioctl, fd, request, argument));

  std::ofstream(Folder() / "call") << request << ' ' << lseek(fd, 0, SEEK_END);
  std::ofstream(Folder() / "argument").write(argument, 48);
  int code = 0;
  std::ifstream(Folder() / "errno") >> code;
  errno = code;
  return code == 0 ? 0 : -1;
}

ssize_t fgetxattr(int fd, const char* name, void* value, size_t size) {
  if (!IsOnLustre(fd)) return syscall(SYS_fgetxattr, fd, name, value, size);
  std::ifstream stored(Folder() / name);
  if (stored) return stored.read(static_cast<char*>(value), static_cast<std::streamsize>(size)).gcount();
  errno = ENODATA;
  return -1;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name,modernize-avoid-variadic-functions)

// A stand-in for the Lustre client, preloaded into the command. It notes the calls that sheaf makes, and answers with
// what the test prepared or, once it is given targets, as Lustre 2.17 does. tests/command/lustre.py describes the
// folder that it uses.
#include <fcntl.h>
#include <mntent.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace {

namespace fs = std::filesystem;

/// Where layouts are kept, on files and on folders.
constexpr const char* kStoredLayout = "user.lustre.lov";
constexpr std::uint32_t kStandInComposite = 0x0BD60BD0;

fs::path Folder() { return std::getenv("SHEAF_LUSTRE_STAND_IN"); }

bool IsOnLustre(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(path, ignored).string().starts_with((Folder() / "mount").string());
}

fs::path PathOfDescriptor(int fd) { return "/proc/self/fd/" + std::to_string(fd); }
bool IsOnLustre(int fd) { return IsOnLustre(PathOfDescriptor(fd)); }

int NumberIn(const char* name) {
  int number = 0;
  std::ifstream(Folder() / name) >> number;
  return number;
}

int FailWith(int code) {
  errno = code;
  return code == 0 ? 0 : -1;
}

template <typename T>
T FieldAt(const char* record, std::size_t offset) {
  T value{};
  std::memcpy(&value, record + offset, sizeof(T));
  return value;
}

/// Lustre fills in its defaults, and silently gives a plain layout no more stripes than it has targets. It keeps any
/// pool's name, and any count of a component that the file has not reached.
std::string Granted(std::string layout) {
  if (FieldAt<std::uint32_t>(layout.data(), 0) == kStandInComposite) return layout;
  const bool isOverstriped = (FieldAt<std::uint32_t>(layout.data(), 4) & 0x200U) != 0;
  auto size = FieldAt<std::uint32_t>(layout.data(), 24);
  auto count = FieldAt<std::uint16_t>(layout.data(), 28);
  if (size == 0) size = 4U << 20U;
  if (count == 0xffff || !isOverstriped) count = std::clamp<int>(count, 1, NumberIn("targets"));
  std::memcpy(&layout[24], &size, sizeof(size));
  std::memcpy(&layout[28], &count, sizeof(count));
  return layout;
}

int SetLayout(int fd, unsigned long request, const char* argument) {
  const auto magic = FieldAt<std::uint32_t>(argument, 0);
  const std::size_t plainSize = magic == 0x0BD10BD0 ? 32 : 48;
  const std::string layout(argument, magic == kStandInComposite ? FieldAt<std::uint32_t>(argument, 4) : plainSize);
  std::ofstream(Folder() / "call") << request << ' ' << lseek(fd, 0, SEEK_END);
  std::ofstream(Folder() / "argument") << layout;
  if (const int code = NumberIn("errno"); code != 0 || NumberIn("targets") == 0) return FailWith(code);
  return fsetxattr(fd, kStoredLayout, layout.data(), layout.size(), 0);
}

/// Its own, or that of the nearest folder above.
std::string LayoutAt(fs::path path) {
  std::string layout(4096, '\0');
  for (; IsOnLustre(path); path = path.parent_path()) {
    const ssize_t size = getxattr(path.c_str(), kStoredLayout, layout.data(), layout.size());
    if (size > 0) return layout.substr(0, size);
  }
  return std::string("\xD0\x0B\xD1\x0B\x01", 5) + std::string(27, '\0');
}

int OpenInStandIn(int folder, std::string_view path, int flags, va_list arguments) {
  constexpr std::string_view kDevice = "/proc/fs/lustre/lov/test-clilov-0/";
  const auto mode = va_arg(arguments, mode_t);
  const fs::path real = path.starts_with(kDevice) ? Folder() / path.substr(kDevice.size()) : fs::path(path);
  if ((flags & O_CREAT) != 0 && IsOnLustre(real)) std::ofstream(Folder() / "flags") << flags;
  return static_cast<int>(syscall(SYS_openat, folder, real.c_str(), flags, mode));
}

bool MeetsGroupLock(int fd) {
  return (fcntl(fd, F_GETFL) & O_NONBLOCK) != 0 && fs::exists(Folder() / "group-lock") && IsOnLustre(fd);
}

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
  const int fd = OpenInStandIn(AT_FDCWD, path, flags, arguments);
  va_end(arguments);
  return fd;
}

int openat(int folder, const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const int fd = OpenInStandIn(folder, path, flags, arguments);
  va_end(arguments);
  return fd;
}

ssize_t pread(int fd, void* to, size_t size, off_t offset) {
  return MeetsGroupLock(fd) ? FailWith(EAGAIN) : syscall(SYS_pread64, fd, to, size, offset);
}

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  auto* const argument = va_arg(arguments, char*);
  va_end(arguments);
  if (_IOC_TYPE(request) != 'f' || !IsOnLustre(fd)) return static_cast<int>(syscall(SYS_ioctl, fd, request, argument));
  if (_IOC_NR(request) == 154) return SetLayout(fd, request, argument);

  const int targets = NumberIn("targets");
  if (targets == 0) return FailWith(ENOTTY);
  if (request == 0x800866A8) {  // LL_IOC_GETOBDCOUNT
    std::memcpy(argument, &targets, sizeof(targets));
    return 0;
  }
  if (request != 0x8080667F) return FailWith(ENOTTY);  // OBD_IOC_GETDTNAME
  std::ranges::copy("test-clilov-0", argument);
  return 0;
}

ssize_t fgetxattr(int fd, const char* name, void* value, size_t size) {
  if (!IsOnLustre(fd)) return syscall(SYS_fgetxattr, fd, name, value, size);
  const fs::path path = fs::canonical(PathOfDescriptor(fd));
  const bool isFolder = fs::is_directory(path);
  if (std::ifstream prepared(Folder() / name); prepared && !isFolder) {
    return prepared.read(static_cast<char*>(value), static_cast<std::streamsize>(size)).gcount();
  }
  if (NumberIn("targets") == 0) return FailWith(ENODATA);
  const std::string layout = isFolder ? LayoutAt(path) : Granted(LayoutAt(path));
  return static_cast<ssize_t>(layout.copy(static_cast<char*>(value), size));
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name,modernize-avoid-variadic-functions)

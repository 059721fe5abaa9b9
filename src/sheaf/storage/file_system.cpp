#include "sheaf/storage/file_system.hpp"

#include <fcntl.h>
#include <mntent.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <format>
#include <memory>
#include <optional>

#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

constexpr std::uint64_t kSmallestBlock = 4 * kKiB;

/// Takes the deepest mount point above `folder`, and of several there the last, which hides the others.
void FindMount(const std::filesystem::path& folder, FileSystem& fileSystem) {
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(setmntent("/proc/self/mounts", "re"), endmntent);
  if (!mounts) return;
  const std::string path = std::filesystem::canonical(folder).string() + "/";
  mntent mount{};
  std::array<char, 16 * kKiB> text{};
  while (getmntent_r(mounts.get(), &mount, text.data(), text.size()) != nullptr) {
    const std::string point = mount.mnt_dir;
    if (point.size() < fileSystem.mountPoint.size() || !path.starts_with(point == "/" ? point : point + "/")) continue;
    const std::string type = mount.mnt_type;
    fileSystem.name = type == "ceph" || type == "fuse.ceph-fuse" ? "cephfs" : type;
    fileSystem.mountPoint = point;
    fileSystem.mountOptions = mount.mnt_opts;
  }
}

/// What statx(2) says of Direct I/O on this file, if it says anything: the offset alignment, 0 meaning unsupported.
std::optional<std::uint32_t> AskDirectIoAlignment(const Descriptor& file) {
  // The C library that we build against may be older than statx and than STATX_DIOALIGN (Linux 6.1).
#if defined(SYS_statx)
  constexpr long kStatx = SYS_statx;
#elif defined(__x86_64__)
  constexpr long kStatx = 332;
#else
  constexpr long kStatx = -1;
#endif
  constexpr std::uint32_t kDioAlign = 0x2000;
  constexpr std::size_t kMaskWord = 0;
  constexpr std::size_t kOffsetAlignWord = 39;
  alignas(8) std::array<std::uint32_t, 64> words{};
  if (syscall(kStatx, file.Get(), "", AT_EMPTY_PATH, kDioAlign, words.data()) != 0) return std::nullopt;
  if ((words[kMaskWord] & kDioAlign) == 0) return std::nullopt;
  return words[kOffsetAlignWord];
}

}  // namespace

FileSystem ExamineFileSystem(const std::filesystem::path& folder) {
  struct statvfs status{};
  if (statvfs(folder.c_str(), &status) != 0) {
    const int code = errno;
    throw SystemError(std::format("cannot use the folder '{}'", folder.string()), code);
  }
  FileSystem fileSystem;
  fileSystem.name = "unknown";
  fileSystem.blockSize = status.f_bsize;
  fileSystem.freeBytes = status.f_bavail * status.f_frsize;
  FindMount(folder, fileSystem);
  return fileSystem;
}

Descriptor CreateStriped(const std::filesystem::path& path, int flags, const Striping& striping,
                         const FileSystem& fileSystem) {
  if (striping != Striping{}) {
    throw UsageError(std::format("sheaf cannot set stripes on {}, which holds '{}'; leave out the stripe options",
                                 fileSystem.name, path.string()));
  }
  return {path, flags | O_CREAT | O_EXCL};
}

Layout ReadLayout(const Descriptor& /*file*/, const FileSystem& fileSystem) {
  return {.fileSystem = fileSystem.name, .blockSize = fileSystem.blockSize, .striping = {}};
}

Bytes EncodeLayout(const Layout& layout) {
  Encoder out;
  out.Blob(layout.fileSystem).U64(layout.blockSize);
  return out.U64(layout.striping.count.value_or(0)).U64(layout.striping.size.value_or(0)).Take();
}

Layout DecodeLayout(ByteView bytes) {
  Decoder in(bytes);
  Layout layout{.fileSystem = std::string(in.Blob()), .blockSize = in.U64(), .striping = {}};
  if (const auto count = static_cast<std::int64_t>(in.U64()); count != 0) layout.striping.count = count;
  if (const std::uint64_t size = in.U64(); size != 0) layout.striping.size = size;
  return layout;
}

std::uint64_t AutoAlignment(const Layout& layout) { return std::max(layout.blockSize, kSmallestBlock); }

std::uint64_t EnableDirectIo(const Descriptor& file, const FileSystem& fileSystem) {
  const auto reported = AskDirectIoAlignment(file);
  const bool isMemory = fileSystem.name == "tmpfs" || fileSystem.name == "ramfs";
  if (isMemory || reported == 0U || fcntl(file.Get(), F_SETFL, fcntl(file.Get(), F_GETFL) | O_DIRECT) != 0) {
    throw Error(std::format("{}, which holds '{}', does not offer Direct I/O; write elsewhere or without it",
                            fileSystem.name, file.Path()));
  }
  // Less than a page or a block may be accepted, but makes the kernel serialise the writers.
  return std::max<std::uint64_t>({reported.value_or(0), kSmallestBlock, static_cast<std::uint64_t>(getpagesize())});
}

}  // namespace sheaf

#include "sheaf/storage/file_system.hpp"

#include <fcntl.h>
#include <mntent.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <optional>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/storage/alignment.hpp"
#include "sheaf/storage/attribute.hpp"
#include "sheaf/storage/cephfs.hpp"
#include "sheaf/storage/lustre.hpp"
#include "sheaf/storage/striping.hpp"

namespace sheaf {
namespace {

// What statfs(2) reports as the type.
constexpr long kLustreMagic = 0x0BD00BD0;
constexpr long kCephMagic = 0x00C36400;
constexpr long kFuseMagic = 0x65735546;

/// A file system that has stripes.
struct Striped {
  std::string_view name;
  int creationFlags;
  const char* folderAttribute;  ///< Holds the layout of new files.
  void (*check)(const Striping&);
  void (*set)(const Descriptor&, const Striping&);
  void (*copy)(const Descriptor&, const Descriptor&);
  void (*read)(const Descriptor&, Layout&);
};

const Striped* FindStriped(const FileSystem& fileSystem) {
  static constexpr std::array kStriped{Striped{"lustre", lustre::kDelayLayout, lustre::kLayoutAttribute, lustre::Check,
                                               lustre::SetStriping, lustre::CopyStriping, lustre::ReadStriping},
                                       Striped{"cephfs", 0, "ceph.dir.layout", cephfs::Check, cephfs::SetStriping,
                                               cephfs::CopyStriping, cephfs::ReadStriping}};
  for (const Striped& striped : kStriped) {
    if (striped.name == fileSystem.name) return &striped;
  }
  return nullptr;
}

/// Creates the file without a layout, and removes it again if `give` throws.
Descriptor CreateAndGive(const std::filesystem::path& path, mode_t mode, const Striped& striped,
                         const std::function<void(const Descriptor&)>& give) {
  Descriptor file(path, O_RDWR | O_CREAT | O_EXCL | striped.creationFlags, mode);
  try {
    give(file);
  } catch (const Error&) {
    if (file.IsAt(path)) unlink(path.c_str());
    throw;
  }
  return file;
}

/// Asks the file system itself, since a container may have no mount table and a FUSE mount may have any name.
void RecogniseStriped(const std::filesystem::path& folder, FileSystem& fileSystem) {
  struct statfs status{};
  if (statfs(folder.c_str(), &status) != 0) return;
  const bool isCephFuse = status.f_type == kFuseMagic && getxattr(folder.c_str(), "ceph.dir.entries", nullptr, 0) > 0;
  if (status.f_type == kCephMagic || isCephFuse) fileSystem.name = "cephfs";
  if (status.f_type == kLustreMagic) fileSystem.name = "lustre";
}

template <typename T>
void EncodeOptional(Encoder& out, const std::optional<T>& value) {
  out.U8(value ? 1 : 0).U64(value.value_or(0));
}

template <typename T>
std::optional<T> DecodeOptional(Decoder& in) {
  const bool isSet = in.U8() != 0;
  const auto value = static_cast<T>(in.U64());
  return isSet ? std::optional(value) : std::nullopt;
}

void EncodeStriping(Encoder& out, const Striping& striping) {
  EncodeOptional(out, striping.count);
  EncodeOptional(out, striping.size);
  EncodeOptional(out, striping.objectSize);
  out.Blob(striping.pool).U8(striping.overstripe ? 1 : 0);
}

Striping DecodeStriping(Decoder& in) {
  return {.count = DecodeOptional<std::int64_t>(in),
          .size = DecodeOptional<std::uint64_t>(in),
          .objectSize = DecodeOptional<std::uint64_t>(in),
          .pool = std::string(in.Blob()),
          .overstripe = in.U8() != 0};
}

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
#ifdef SYS_statx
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
    throw SystemError(Format("cannot use the folder '{}'", folder.string()), code);
  }
  FileSystem fileSystem;
  fileSystem.name = "unknown";
  fileSystem.blockSize = status.f_bsize;
  fileSystem.freeBytes = status.f_bavail * status.f_frsize;
  FindMount(folder, fileSystem);
  RecogniseStriped(folder, fileSystem);
  return fileSystem;
}

Descriptor CreateStriped(const std::filesystem::path& path, mode_t mode, const Striping& striping,
                         const FileSystem& fileSystem) {
  if (striping == Striping{}) return {path, O_RDWR | O_CREAT | O_EXCL, mode};
  const Striped* striped = FindStriped(fileSystem);
  if (striped == nullptr) {
    throw UsageError(Format("sheaf cannot set stripes on {}, which holds '{}'; leave out the stripe options",
                            fileSystem.name, path.string()));
  }
  striped->check(striping);
  return CreateAndGive(path, mode, *striped, [&](const Descriptor& file) {
    striped->set(file, striping);
    RequireStriping(path, striping, ReadLayout(file, fileSystem));
  });
}

Descriptor CreateLike(const std::filesystem::path& path, mode_t mode, const std::filesystem::path& model,
                      const FileSystem& fileSystem, const Warn& warn) {
  const Striped* striped = FindStriped(fileSystem);
  const Descriptor original(model, O_RDONLY | O_NONBLOCK);
  struct stat folder{};
  if (striped != nullptr && stat(FolderOf(path).c_str(), &folder) == 0 && folder.st_dev == original.Stat().st_dev) {
    const auto own = ReadFolderAttribute(FolderOf(path), striped->folderAttribute);
    try {
      if (!own || own == ReadFolderAttribute(FolderOf(model), striped->folderAttribute)) {
        return CreateAndGive(path, mode, *striped, [&](const Descriptor& file) {
          striped->copy(file, original);
          if (!ReadLayout(file, fileSystem).striping.size) throw Error("the request was ignored");
        });
      }
    } catch (const Error& error) {
      warn(Format("the copy gets its folder's layout, not that of '{}': {}", model.string(), error.what()));
    }
  }
  return CreateStriped(path, mode, {}, fileSystem);
}

std::vector<std::pair<std::filesystem::path, uid_t>> FoldersUpwards(const std::filesystem::path& folder) {
  std::vector<std::pair<std::filesystem::path, uid_t>> folders;
  std::error_code ignored;
  std::optional<dev_t> device;
  struct stat status{};
  for (auto place = std::filesystem::canonical(folder, ignored); stat(place.c_str(), &status) == 0;
       place = place.parent_path()) {
    if (device.value_or(status.st_dev) != status.st_dev) break;
    device = status.st_dev;
    folders.emplace_back(place, status.st_uid);
    if (!place.has_relative_path()) break;
  }
  return folders;
}

bool HasOwnLayout(const std::filesystem::path& folder) {
  const Striped* striped = FindStriped(ExamineFileSystem(folder));
  const auto folders = FoldersUpwards(folder);
  if (striped == nullptr || folders.empty()) return false;
  // Lustre may answer for a folder without a layout with that of the file system.
  const auto general = ReadFolderAttribute(folders.back().first, striped->folderAttribute);
  return std::ranges::any_of(folders, [&](const auto& above) {
    const auto own = ReadFolderAttribute(above.first, striped->folderAttribute);
    return own && own != general;
  });
}

Layout ReadLayout(const Descriptor& file, const FileSystem& fileSystem) {
  Layout layout{.fileSystem = fileSystem.name, .blockSize = fileSystem.blockSize};
  if (const Striped* striped = FindStriped(fileSystem)) striped->read(file, layout);
  return layout;
}

Bytes EncodeLayout(const Layout& layout) {
  Encoder out;
  EncodeStriping(out.Blob(layout.fileSystem).U64(layout.blockSize).U32(layout.mirrors), layout.striping);
  for (const LayoutComponent& component : layout.components) {
    EncodeOptional(out.U64(component.begin), component.end);
    EncodeStriping(out, component.striping);
  }
  return out.Take();
}

Layout DecodeLayout(ByteView bytes) {
  Decoder in(bytes);
  Layout layout{.fileSystem = std::string(in.Blob()), .blockSize = in.U64(), .mirrors = in.U32()};
  layout.striping = DecodeStriping(in);
  while (!in.AtEnd()) {
    layout.components.push_back(
        {.begin = in.U64(), .end = DecodeOptional<std::uint64_t>(in), .striping = DecodeStriping(in)});
  }
  return layout;
}

std::string OptionAgainstSharedLocks(const FileSystem& fileSystem) {
  // Lustre lists "nolock" on every mount, and does not mean these locks.
  std::vector<const char*> options;
  if (fileSystem.name == "lustre") options = {"localflock", "noflock"};
  if (fileSystem.name.starts_with("nfs")) options = {"nolock", "local_lock=all", "local_lock=posix"};
  for (const char* option : options) {
    if (Format(",{},", fileSystem.mountOptions).find(Format(",{},", option)) != std::string::npos) {
      return option;
    }
  }
  return "";
}

bool IsOnOwnDisk(const Descriptor& file) {
  // ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs.
  constexpr std::array<std::uint32_t, 7> kOwnDisks{0xEF53,     0x58465342, 0x9123683E, 0x2FC12FC1,
                                                   0xF2F52010, 0x01021994, 0x794C7630};
  struct statfs status{};
  return fstatfs(file.Get(), &status) == 0 &&
         std::ranges::count(kOwnDisks, static_cast<std::uint32_t>(status.f_type)) > 0;
}

bool HasLaxPageCache(const Descriptor& file) {
  struct statfs status{};
  return fstatfs(file.Get(), &status) == 0 && status.f_type == kFuseMagic;
}

std::uint64_t EnableDirectIo(const Descriptor& file, const FileSystem& fileSystem) {
  const auto reported = AskDirectIoAlignment(file);
  const bool isMemory = fileSystem.name == "tmpfs" || fileSystem.name == "ramfs";
  if (isMemory || reported == 0U || fcntl(file.Get(), F_SETFL, fcntl(file.Get(), F_GETFL) | O_DIRECT) != 0) {
    throw Error(Format("{}, which holds '{}', does not offer Direct I/O; write elsewhere or without it",
                       fileSystem.name, file.Path()));
  }
  // Less than a page or a block may be accepted, but makes the kernel serialise the writers.
  return std::max<std::uint64_t>(reported.value_or(0), SmallestBlock());
}

}  // namespace sheaf

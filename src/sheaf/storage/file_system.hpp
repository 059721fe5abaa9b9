#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "sheaf/layout.hpp"
#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

/// The mount that holds a folder.
struct FileSystem {
  std::string name;  ///< The mount's type, except that both CephFS clients are "cephfs".
  std::string mountPoint;
  std::string mountOptions;
  std::uint64_t blockSize = 0;
  std::uint64_t freeBytes = 0;
};

FileSystem ExamineFileSystem(const std::filesystem::path& folder);

/// Creates `path`, which must not exist, striped as asked, to read and write it. Throws, and leaves no
/// file, unless the file system then reports that very striping.
Descriptor CreateStriped(const std::filesystem::path& path, mode_t mode, const Striping& striping,
                         const FileSystem& fileSystem);

/// The same with the layout of the file `model`, unless `path` is on another file system or in a folder that has
/// another layout than the model's folder. Warns, and takes the folder's, if the file system refuses.
Descriptor CreateLike(const std::filesystem::path& path, mode_t mode, const std::filesystem::path& model,
                      const FileSystem& fileSystem, const Warn& warn);

/// The folder, without links, and those above it on the same file system, each with its owner. Empty if it is missing.
std::vector<std::pair<std::filesystem::path, uid_t>> FoldersUpwards(const std::filesystem::path& folder);
/// Whether somebody has given the folder, or one above it, other stripes than the whole file system has.
bool HasOwnLayout(const std::filesystem::path& folder);

Layout ReadLayout(const Descriptor& file, const FileSystem& fileSystem);

Bytes EncodeLayout(const Layout& layout);
Layout DecodeLayout(ByteView bytes);

/// The mount option, such as Lustre's "localflock", that keeps locks from reaching other nodes, or "" if there is none.
std::string OptionAgainstSharedLocks(const FileSystem& fileSystem);

/// Whether the file system is one of a single node, such as ext4.
bool IsOnOwnDisk(const Descriptor& file);

/// Whether a buffered read may return what another node has overwritten, even under a lock. A FUSE client tells the
/// kernel to drop such pages, but does not wait for it.
bool HasLaxPageCache(const Descriptor& file);

/// Switches `file` to Direct I/O, and returns the multiple that its offsets and lengths must then be.
/// Throws where the kernel would refuse, or would quietly use the page cache anyway.
std::uint64_t EnableDirectIo(const Descriptor& file, const FileSystem& fileSystem);

}  // namespace sheaf

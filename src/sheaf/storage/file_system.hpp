#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "sheaf/storage/descriptor.hpp"
#include "sheaf/storage/layout.hpp"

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

/// Creates `path`, which must not exist, striped as asked. `flags` as for open(2). Throws if the file system cannot.
Descriptor CreateStriped(const std::filesystem::path& path, int flags, const Striping& striping,
                         const FileSystem& fileSystem);

Layout ReadLayout(const Descriptor& file, const FileSystem& fileSystem);

Bytes EncodeLayout(const Layout& layout);
Layout DecodeLayout(ByteView bytes);

/// What `--alignment auto` means for a file of this layout.
std::uint64_t AutoAlignment(const Layout& layout);

/// Switches `file` to Direct I/O, and returns the multiple that its offsets and lengths must then be.
/// Throws where the kernel would refuse, or would quietly use the page cache anyway.
std::uint64_t EnableDirectIo(const Descriptor& file, const FileSystem& fileSystem);

}  // namespace sheaf

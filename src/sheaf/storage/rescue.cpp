#include "sheaf/storage/rescue.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <optional>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/storage/permissions.hpp"

namespace sheaf {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> FindMoved(const Descriptor& file) {
  std::error_code ignored;
  fs::path path = fs::read_symlink(file.ProcPath(), ignored);
  // NFS and FUSE give a removed file such a name until it is closed.
  const std::string name = path.filename();
  if (!file.IsAt(path) || name.starts_with(".nfs") || name.starts_with(".fuse_hidden")) return std::nullopt;
  return path;
}

fs::path SaveCopy(const Descriptor& file, const fs::path& stem) {
  const fs::path path = FreeName(stem);
  Descriptor copy(path, O_WRONLY | O_CREAT | O_EXCL, kPrivateMode);
  try {
    Bytes block(kMiB, '\0');
    std::uint64_t offset = 0;
    for (std::size_t size = 0; (size = file.ReadAt(offset, block)) > 0; offset += size) {
      const ByteView bytes(block.data(), size);
      if (bytes.find_first_not_of('\0') != ByteView::npos) copy.WriteAt(offset, bytes);  // Holes stay holes.
    }
    copy.Truncate(offset);
    copy.Sync();
    copy.Close();
    SyncFolder(FolderOf(path));
  } catch (const SystemError&) {
    unlink(path.c_str());
    throw;
  }
  return path;
}

}  // namespace

fs::path FreeName(const fs::path& stem) {
  std::error_code ignored;
  for (int number = 1;; ++number) {
    fs::path path = Format("{}.{}", stem.string(), number);
    if (!fs::exists(fs::symlink_status(path, ignored))) return path;
  }
}

fs::path Rescue(const Descriptor& file, const fs::path& former) {
  if (const auto moved = FindMoved(file)) return *moved;
  const std::string name = former.filename().string() + ".saved";
  fs::path folder = former.parent_path();
  while (folder.has_relative_path() && access((folder / "").c_str(), W_OK | X_OK) != 0) folder = folder.parent_path();
  try {
    if (folder.has_relative_path()) return SaveCopy(file, folder / name);
  } catch (const SystemError& error) {
    PrintWarning(error.what());
  }
  return SaveCopy(file, fs::temp_directory_path() / name);
}

}  // namespace sheaf

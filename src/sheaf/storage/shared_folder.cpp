#include "sheaf/storage/shared_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <regex>

#include "sheaf/base/format.hpp"
#include "sheaf/base/random.hpp"

namespace sheaf {
namespace {

namespace fs = std::filesystem;

std::string TemporaryName(const fs::path& path) { return Format("{}.{:016x}.tmp", path.string(), RandomNumber()); }

[[noreturn]] void ThrowNotCreated(const fs::path& path, int code) {
  throw SystemError(Format("cannot create the folder '{}'", path.string()), code);
}

void MakePlainFolders(const fs::path& path, bool isDurable, mode_t mode = 0777) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return;
  if (path.has_parent_path()) MakePlainFolders(path.parent_path(), isDurable, path.has_filename() ? 0777 : mode);
  if (mkdir(path.c_str(), mode) != 0) {
    const int code = errno;
    if (!fs::is_directory(path, ignored)) ThrowNotCreated(path, code == EEXIST ? ENOTDIR : code);
  }
  if (isDurable) SyncFolder(FolderOf(path));
}

}  // namespace

bool IsOwnAlone(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & mode_t{S_IWGRP | S_IWOTH}) == 0;
}

std::string WithoutTemporaryEnding(const std::string& name) {
  static const std::regex kEnding(R"(\.[0-9a-f]{16}\.tmp$)");
  return std::regex_replace(name, kEnding, "");
}

mode_t SharedFolder::SharedMode() const {
  struct stat status{};
  if (sharing_ == Sharing::kNobody || stat(root_.c_str(), &status) != 0) return 0;
  const bool isOpenToOthers = (status.st_mode & mode_t{S_IWGRP | S_IWOTH}) != 0;
  const bool isSticky = (status.st_mode & mode_t{S_ISVTX}) != 0;
  return isOpenToOthers && (!isSticky || sharing_ == Sharing::kOthers) ? status.st_mode & 03777U : 0;
}

void SharedFolder::MakeFolder(const fs::path& below, bool isDurable) const {
  const mode_t plainMode = sharing_ == Sharing::kNobody ? 0700 : 0777;
  if (below.empty()) {
    MakePlainFolders(root_, isDurable, plainMode);
    return;
  }
  const fs::path path = root_ / below;
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return;
  MakeFolder(below.parent_path(), isDurable);
  const mode_t mode = SharedMode();
  if (mode == 0) {
    MakePlainFolders(path, isDurable, plainMode);
    return;
  }
  // It gets its name only once it has its permissions, or another user could be turned away in between.
  const std::string temporary = TemporaryName(path);
  if (mkdir(temporary.c_str(), 0700) != 0) ThrowNotCreated(path, errno);
  if (chmod(temporary.c_str(), mode) != 0 || rename(temporary.c_str(), path.c_str()) != 0) {
    const int code = errno;
    rmdir(temporary.c_str());
    if (!fs::is_directory(path, ignored)) ThrowNotCreated(path, code);
  }
  if (isDurable) SyncFolder(FolderOf(path));
}

Descriptor SharedFolder::CreateTemporary(const std::string& name, bool isDurable) const {
  constexpr int kAttempts = 5;  // Another process may remove or replace the folder while it is empty.
  for (int attempt = 1;; ++attempt) {
    try {
      if (attempt > 1) MakeFolder(fs::path(name).parent_path(), isDurable);
      Descriptor file(TemporaryName(root_ / name), O_RDWR | O_CREAT | O_EXCL,
                      sharing_ == Sharing::kNobody ? 0600 : 0666);
      // A sticky folder promises that nobody changes another's files.
      if (const mode_t mode = SharedMode(); mode != 0)
        fchmod(file.Get(), mode & ((mode & mode_t{S_ISVTX}) != 0 ? 0644U : 0666U));
      return file;
    } catch (const SystemError& error) {
      const bool lacksFolder = error.GetCode() == ENOENT || (error.GetCode() == ENOTDIR && attempt == 1);
      if (!lacksFolder || attempt == kAttempts) throw;
    }
  }
}

Descriptor SharedFolder::Open(const std::string& name, int flags) const {
  Descriptor file(root_ / name, flags | O_NONBLOCK | O_NOFOLLOW);
  if (sharing_ != Sharing::kNobody || IsOwnAlone(file.Stat())) return file;
  throw Error(Format("others could have written '{}'; to trust them, set the option cache-shared", file.Path()));
}

}  // namespace sheaf

// A store in a folder, with a file for each blob.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <list>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/storage/shared_folder.hpp"
#include "sheaf/storage/uncached_write.hpp"

namespace sheaf {
namespace {

namespace fs = std::filesystem;

bool MeansAbsent(int code) { return code == ENOENT || code == ENOTDIR; }

/// A blob that is written but does not have its name yet.
class Unnamed {
 public:
  Unnamed(const SharedFolder& folder, const Put& put)
      : path_(folder.Root() / put.id.name),
        isDurable_(!put.isCached),
        file_(folder.CreateTemporary(put.id.name, isDurable_)) {}
  Unnamed(const Unnamed&) = delete;
  Unnamed& operator=(const Unnamed&) = delete;
  ~Unnamed() {
    if (!isNamed_) unlink(file_.Path().c_str());
  }

  void Fill(const Put& put) const {
    std::vector<ByteView> pieces;
    for (const auto& value : put.values) pieces.insert(pieces.end(), value.begin(), value.end());
    if (!isDurable_) {
      WriteUncached(file_, 0, pieces);
      return;
    }
    file_.WriteAt(0, pieces);
    sync_file_range(file_.Get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  }

  /// Adds the folder to `unsynced` if the name must be made durable.
  void Name(std::set<fs::path>& unsynced) {
    if (isDurable_) {
      file_.Sync();
      unsynced.insert(FolderOf(path_));
    }
    file_.Close();
    if (rename(file_.Path().c_str(), path_.c_str()) != 0) {
      const int code = errno;
      if (code == EPERM && !isDurable_) return;  // In a sticky folder, another user has cached it first.
      throw SystemError(Format("cannot create '{}'", path_.string()), code);
    }
    isNamed_ = true;
  }

 private:
  fs::path path_;
  bool isDurable_;
  Descriptor file_;
  bool isNamed_ = false;
};

class DirQueue final : public Queue {
 public:
  explicit DirQueue(const SharedFolder& folder) : folder_(&folder) {}

  void Write(std::span<const Put> puts) override {
    constexpr std::size_t kOpenFiles = 32;  // The disk works on all of them while the first is synced.
    std::set<fs::path> unsynced;
    for (std::size_t first = 0; first < puts.size(); first += kOpenFiles) {
      std::list<Unnamed> files;
      for (const Put& put : puts.subspan(first, std::min(kOpenFiles, puts.size() - first))) {
        files.emplace_back(*folder_, put).Fill(put);
      }
      for (Unnamed& file : files) file.Name(unsynced);
    }
    for (const fs::path& folder : unsynced) SyncFolder(folder);
  }

  void Read(std::span<Get> gets) override {
    for (Get& get : gets) {
      try {
        const Descriptor file = folder_->Open(get.id.name, O_RDONLY);
        get.isMissing = std::ranges::any_of(
            get.parts, [&](const ReadPart& part) { return file.ReadAt(part.offset, part.to) != part.to.size(); });
      } catch (const SystemError& error) {
        if (!MeansAbsent(error.GetCode())) throw;
        get.isMissing = true;
      }
    }
  }

 private:
  const SharedFolder* folder_;
};

class DirStore final : public Store {
 public:
  DirStore(const std::string& path, Sharing sharing) : folder_(fs::absolute(path), sharing) {}

  std::string Kind() const override { return "dir"; }
  std::unique_ptr<Queue> OpenQueue() override { return std::make_unique<DirQueue>(folder_); }
  std::uint64_t NewGeneration() override { return RandomNumber(); }

  std::vector<ListedBlob> List(const std::string& folder, const Filter& keep) override {
    std::vector<ListedBlob> blobs;
    Walk(folder, keep, blobs);
    return blobs;
  }

  std::vector<std::string> Names(const std::string& folder) override {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : Entries(folder)) names.push_back(folder + entry.path().filename().string());
    return names;
  }

  void Remove(std::span<const std::string> names) override {
    std::set<fs::path> changed;
    for (const std::string& name : names) {
      const fs::path path = folder_.Root() / name;
      if (name.ends_with('/')) {
        rmdir(path.c_str());  // It stays if someone has put something there since.
      } else if (unlink(path.c_str()) == 0) {
        changed.insert(FolderOf(path));
      } else if (const int code = errno; !MeansAbsent(code)) {
        throw SystemError(Format("cannot remove '{}'", path.string()), code);
      }
    }
    // Or a crash could bring back an anchor whose pages are gone.
    for (const fs::path& folder : changed) {
      try {
        SyncFolder(folder);
      } catch (const SystemError& error) {
        if (!MeansAbsent(error.GetCode())) throw;
      }
    }
  }

 private:
  std::vector<fs::directory_entry> Entries(const std::string& folder) const {
    const fs::path path = folder_.Root() / folder;
    std::vector<fs::directory_entry> entries;
    std::error_code error;
    for (fs::directory_iterator next(path, error); !error && next != end(next); next.increment(error)) {
      entries.push_back(*next);
    }
    if (error && !MeansAbsent(error.value())) {
      throw SystemError(Format("cannot list '{}'", path.string()), error.value());
    }
    return entries;
  }

  /// Follows no link, and passes over what others remove meanwhile or keep to themselves.
  void Walk(const std::string& folder, const Filter& keep, std::vector<ListedBlob>& blobs) const {
    for (const fs::directory_entry& entry : Entries(folder)) {
      const std::string name = folder + entry.path().filename().string();
      std::error_code ignored;
      struct stat status{};
      if (entry.is_symlink(ignored)) continue;
      if (entry.is_directory(ignored)) {
        if (access(entry.path().c_str(), R_OK | X_OK) == 0) Walk(name + "/", keep, blobs);
      } else if (keep(name) && lstat(entry.path().c_str(), &status) == 0) {
        blobs.push_back({.name = name,
                         .size = static_cast<std::uint64_t>(status.st_size),
                         .modified = static_cast<double>(status.st_mtim.tv_sec) +
                                     (1e-9 * static_cast<double>(status.st_mtim.tv_nsec))});
      }
    }
  }

  SharedFolder folder_;
};

std::unique_ptr<Store> OpenDirStore(const std::string& address, const StoreSettings& settings) {
  return std::make_unique<DirStore>(address, settings.sharing);
}

}  // namespace

StoreKind DirKind() {
  return {.scheme = "dir", .title = "directory store", .form = "dir://PATH", .open = OpenDirStore, .isFolder = true};
}

}  // namespace sheaf

#include "sheaf/caches.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "sheaf/base/url.hpp"
#include "sheaf/cache/inventory.hpp"
#include "sheaf/cache/shelf.hpp"
#include "sheaf/cache/tally.hpp"
#include "sheaf/objstore/registry.hpp"

namespace sheaf {
namespace {

/// This user's cache, and the common one unless that is closed to this user.
std::vector<std::string> CacheFoldersAt(const std::string& url) {
  if (SchemeOf(url) != "dir") return {kCacheFolder};
  const std::string common = AddressOf(url) + "/" + kCacheFolder;
  struct stat status{};
  const bool isClosed =
      stat(common.c_str(), &status) == 0 && faccessat(AT_FDCWD, common.c_str(), R_OK, AT_EACCESS) != 0;
  if (isClosed) return {OwnCacheFolder()};
  return {kCacheFolder, OwnCacheFolder()};
}

}  // namespace

std::vector<CachedSource> ListCache(const std::string& cache) {
  std::vector<CachedSource> listed;
  for (const SourceFolder& source : TakeInventory(*OpenStore(CacheUrl(cache)), CacheFoldersAt(CacheUrl(cache)))) {
    CachedSource& entry = listed.emplace_back();
    entry.identity = source.Identity();
    entry.name = source.name;
    entry.lastUse = source.lastUse;
    entry.bytes = source.bytes;
    entry.hasJournal = std::ranges::count(source.blobs, source.folder + kJournalName, &ListedBlob::name) > 0;
  }
  return listed;
}

std::uint64_t PruneCache(const std::string& cache, std::uint64_t limit) {
  const auto store = OpenStore(CacheUrl(cache));
  const std::vector<std::string> folders = CacheFoldersAt(CacheUrl(cache));
  std::vector<SourceFolder> sources = TakeInventory(*store, folders);
  const std::uint64_t before = TotalBytes(sources);
  Prune(*store, sources, limit);
  // It would be too large now. The next process with a limit starts it anew.
  for (const std::string& folder : folders) Tally::Clear(*store, folder);
  if (limit == 0) store->Remove(folders);
  return before - TotalBytes(sources);
}

}  // namespace sheaf

#include "sheaf/caches.hpp"

#include <algorithm>

#include "sheaf/cache/inventory.hpp"
#include "sheaf/cache/shelf.hpp"
#include "sheaf/objstore/registry.hpp"

namespace sheaf {

std::vector<CachedSource> ListCache(const std::string& cache) {
  std::vector<CachedSource> listed;
  for (const SourceFolder& source : TakeInventory(*OpenStore(CacheUrl(cache)))) {
    CachedSource& entry = listed.emplace_back();
    entry.identity = source.folder.substr(std::string_view(kCacheFolder).size());
    entry.identity.pop_back();
    entry.name = source.name;
    entry.lastUse = source.lastUse;
    entry.bytes = source.bytes;
    entry.hasJournal = std::ranges::count(source.blobs, source.folder + kJournalName, &ListedBlob::name) > 0;
  }
  return listed;
}

std::uint64_t PruneCache(const std::string& cache, std::uint64_t limit) {
  const auto store = OpenStore(CacheUrl(cache));
  std::vector<SourceFolder> sources = TakeInventory(*store);
  const std::uint64_t before = TotalBytes(sources);
  Prune(*store, sources, limit);
  const std::string folder = kCacheFolder;
  if (limit == 0) store->Remove({&folder, 1});
  return before - TotalBytes(sources);
}

}  // namespace sheaf

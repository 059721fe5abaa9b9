#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sheaf/objstore/store.hpp"

// A cache as a whole: a folder for each source, with a note of its last use. Nothing else in the store is touched.
namespace sheaf {

/// Carries the format's version, so that sheafs of different formats can share a place.
constexpr const char* kCacheFolder = "sheaf-cache.1/";

/// A cache is named by a store's URL or a plain path. This gives the URL.
std::string CacheUrl(const std::string& urlOrPath);

/// Beside it, this user's private cache in a folder that others use too.
std::string OwnCacheFolder();
/// Which of the two the cache at `url` uses. Closes a private one to other users; throws if it is not this user's.
std::string PrepareCacheFolder(const std::string& url, bool isShared);

constexpr const char* kNoteName = "used";
std::uint64_t MicrosecondsNow();

struct SourceFolder {
  std::string Identity() const;
  /// Those of its blobs that lead to it from a name. Each lies in the folder of that name.
  std::vector<std::string> Links() const;

  std::string folder;
  std::string name;  ///< Of the source. Empty if the note is gone.
  double lastUse = 0;
  std::uint64_t bytes = 0;
  std::vector<ListedBlob> blobs;
};

void NoteUse(Queue& queue, const std::string& folder, const std::string& sourceName);
/// What sheaf has made in these cache folders, least recently used first.
std::vector<SourceFolder> TakeInventory(Store& store, const std::vector<std::string>& cacheFolders);
std::uint64_t TotalBytes(const std::vector<SourceFolder>& sources);

/// Removes whole sources from the store and from `sources`, in order, until they take at most `limit`. The one in the
/// folder `spared` stays.
void Evict(Store& store, std::vector<SourceFolder>& sources, std::uint64_t limit, const std::string& spared = {});
/// The same, but the source that was used last loses only as many of its records as it must.
void Prune(Store& store, std::vector<SourceFolder>& sources, std::uint64_t limit);

}  // namespace sheaf

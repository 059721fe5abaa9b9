#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sheaf/error.hpp"

namespace sheaf {

/// One version of one source in a cache.
struct CachedSource {
  std::string identity;
  std::string name;  ///< Its path or URL, without secrets. Empty if that is not known.
  std::uint64_t bytes = 0;
  bool hasJournal = false;
  double lastUse = 0;  ///< Seconds since 1970.
};

/// Least recently used first. `cache` is a store's URL or a folder.
std::vector<CachedSource> ListCache(const std::string& cache);
/// Evicts until the cache takes at most `limit` bytes; 0 empties it. Nothing else in the store is touched, and readers
/// may go on meanwhile. Returns the bytes freed.
std::uint64_t PruneCache(const std::string& cache, std::uint64_t limit);

}  // namespace sheaf

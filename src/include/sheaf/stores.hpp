#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sheaf/error.hpp"

namespace sheaf {

/// A name in an object store under which something was written.
struct StoreEntry {
  std::string url;
  bool isReadable = false;  ///< A write was committed, and its anchor is whole.
  std::uint64_t bytes = 0;  ///< What a copy into a file would take.
  double modified = 0;      ///< Seconds since 1970.
  /// Writes that are still running or whose job died. They take space, and no reader sees them.
  std::uint64_t unfinished = 0;
  /// A URL for each of them, the latest first, which Recover and RemoveFromStore take.
  std::vector<std::string> unfinishedUrls;
};

/// The schemes of the stores that this build can use here, such as "s3". "daos" and "rados" need their libraries.
std::vector<std::string> ListStoreSchemes();

/// Everything at or below a URL such as "s3://bucket".
std::vector<StoreEntry> ListStore(const std::string& url);

/// Removes the dataset at exactly this URL and its unfinished writes, or only those; one that is still running then
/// fails to commit. The URL of an unfinished write removes that alone. Nothing else in the store is touched. Returns
/// whether there was anything.
bool RemoveFromStore(const std::string& url, bool onlyUnfinished = false);

}  // namespace sheaf

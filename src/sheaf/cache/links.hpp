#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sheaf/objstore/store.hpp"

// Leads from the name of a source to its versions in a cache, for a reader that cannot ask the origin.
namespace sheaf {

struct CachedVersion {
  std::string identity;
  std::optional<std::uint64_t> size;  ///< Not known of what 0.1.0 has cached.
};

/// An absolute path or a URL.
struct SourceAddress {
  explicit SourceAddress(const std::string& url);

  std::string name;  ///< Without secrets.
  /// A hash of the name, and of those parameters of the query that may choose a file and are no credentials.
  std::string digits;
  bool hasParameters = false;
};

/// Says that `version` is what the address leads to now.
void Link(Queue& queue, const std::string& cacheFolder, const SourceAddress& address, const CachedVersion& version);
/// The version that was linked last, of those that are still there.
std::optional<CachedVersion> FindLastVersion(Store& store, Queue& queue, const std::string& cacheFolder,
                                             const SourceAddress& address);

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "sheaf/error.hpp"

namespace sheaf {

/// How inputs are read. `sheaf describe` lists the ranges.
struct ReadOptions {
  /// Where what was read is kept for the next time: a store's URL, or a folder. If empty, nowhere.
  std::string cache;
  /// "pages" keeps each read as a blob in any store, "journal" appends it to one file per source in a folder.
  std::string cacheKind = "pages";
  /// Beyond this size, the sources that were least recently used leave the cache.
  std::optional<std::uint64_t> cacheLimit;

  /// To each XRootD server. The threads that read share them evenly.
  std::uint64_t connections = 1;
  /// If off, each part of a vector read is a request of its own, and waits for the one before.
  bool vectorReads = true;
  /// Parts of a vector read that are at most this far apart are fetched as one, with what lies between.
  std::uint64_t gapSize = 0;
  /// For stores: "persistent" keeps a queue with its connections from one call to the next, "per-call" does not.
  std::string queue = "persistent";
  /// Seconds of silence after which a request to a server has failed. If not set, 60.
  std::optional<std::uint64_t> timeout;
  /// A CSV file that gets a line for every request. If empty, none.
  std::string trace;

  /// Takes each warning. If not set, warnings go to standard error.
  std::function<void(const std::string&)> onWarning;

  /// Whether the other users of a cache's folder may read what is cached, and are trusted with what they have cached.
  bool cacheShared = false;
  /// Serves the version that was cached last, without asking the origin.
  bool offline = false;
  /// Seconds for which a request is repeated after faults that may pass. If not set, it follows `timeout`.
  std::optional<std::uint64_t> retryTime;
  /// Bytes of an RNTuple's pages that a Source fetches in one request, while it works on those of the request before.
  /// With 0, it fetches each cluster when it needs it. If not set, 4 MiB of a file, and up to 32 MiB of a URL.
  std::optional<std::uint64_t> readAhead;

  /// Sets an option by the key and text of a command line, as in Set("cache_limit", "10 GiB").
  void Set(std::string_view key, std::string_view text);
  /// Throws UsageError, with the allowed range, if an option or a combination is invalid.
  void Check() const;
};

}  // namespace sheaf

#include "sheaf/read_options.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/cache/inventory.hpp"
#include "sheaf/objstore/open_store.hpp"
#include "sheaf/settings/table.hpp"

namespace sheaf {
namespace {

settings::Table TableOf(ReadOptions& options) {
  using namespace settings;
  return {
      Text("cache", "URL", "Keep what is read in this store or folder, and read it from there", options.cache),
      Choice("cache_kind", "Blobs in any store, or a file for each source in a folder", options.cacheKind,
             {"pages", "journal"}),
      AutoSize("cache_limit", "Evict the least recently used sources beyond this size", options.cacheLimit, 256 * kKiB,
               kGiB * kGiB),
      Count("connections", "N", "Connections to each XRootD server, shared by the threads", options.connections, 1024),
      Switch("vector_reads", "Ask for all of a cluster's ranges at once", options.vectorReads),
      Size("gap_size", "Fetch ranges that are at most this far apart as one", options.gapSize, 0, kGiB),
      QueueChoice(options.queue),
      Count("timeout", "SECONDS", "Give up on a server that is silent for this long", options.timeout, 36000),
      Text("trace", "FILE", "Write the time, offset and size of every request as CSV", options.trace),
  };
}

}  // namespace

void ReadOptions::Set(std::string_view key, std::string_view text) { settings::Set(TableOf(*this), key, text); }

void ReadOptions::Check() const {
  ReadOptions copy = *this;
  settings::Check(TableOf(copy));
  if (cache.empty()) {
    if (cacheLimit || cacheKind != ReadOptions().cacheKind) {
      throw UsageError(Format("option {} needs the option cache", cacheLimit ? "cache-limit" : "cache-kind"));
    }
  } else if (!IsStoreUrl(CacheUrl(cache))) {
    throw UsageError(Format("option cache: '{}' is neither a folder nor a {} URL", Redact(cache), SpellStoreSchemes()));
  } else if (cacheKind == "journal" && SchemeOf(CacheUrl(cache)) != "dir") {
    throw UsageError(Format("option cache: a journal needs a folder, and '{}' is none", Redact(cache)));
  }
}

std::vector<WriteOptions::Setting> ReadOptions::List() const {
  ReadOptions copy = *this;
  return settings::List(TableOf(copy));
}

}  // namespace sheaf

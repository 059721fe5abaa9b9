#include "sheaf/read/option_table.hpp"

#include "sheaf/base/text.hpp"

namespace sheaf {

settings::Table TableOf(ReadOptions& options) {
  using namespace settings;
  return {
      Text("cache", "URL", "Keep what is read in this store or folder, and read it from there", options.cache)
          .With(kForCache | kNotTuned),
      Choice("cache_kind",
             "Keep each read as a blob in any store (pages), or a file for each input in a folder (journal)",
             options.cacheKind, {"pages", "journal"})
          .With(kForCache),
      AutoSize("cache_limit", "Evict the least recently used inputs beyond this size; auto is no limit",
               options.cacheLimit, 256 * kKiB, kGiB * kGiB)
          .With(kForCache),
      Switch("cache_shared", "Let the other users of the cache's folder read it, and trust what they put there",
             options.cacheShared)
          .With(kForCache | kNotTuned),
      Switch("offline", "Read the version that was cached last, and never ask the origin", options.offline)
          .With(kForCache | kNotTuned),
      Count("connections", "N", "Connections to each XRootD server, shared by the threads", options.connections, 1024),
      Switch("vector_reads", "Ask for all of a cluster's ranges at once", options.vectorReads),
      Size("gap_size", "Fetch ranges that are at most this far apart as one", options.gapSize, 0, kGiB),
      AutoSize(
          "read_ahead",
          "Fetch this much of an RNTuple while the last request is worked on; 0 fetches each cluster when it is needed",
          options.readAhead, 0, kGiB),
      QueueChoice(options.queue),
      TimeoutRow(options.timeout),
      RetryTimeRow(options.retryTime),
      Text("trace", "FILE", "Write the time, offset and size of every request to this CSV file", options.trace)
          .With(kNotTuned),
  };
}

std::vector<settings::Option> ListOptions(ReadOptions options) { return settings::List(TableOf(options)); }

std::vector<settings::Option> ChangedOptions(const ReadOptions& options) {
  return settings::Changed(ListOptions(options), ListOptions(ReadOptions()));
}

}  // namespace sheaf

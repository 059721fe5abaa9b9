#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "sheaf/base/pool.hpp"
#include "sheaf/cache/tally.hpp"

namespace sheaf {

/// One process's care that a cache stays within a size. It reads the tally whenever it has added a sixteenth of the
/// limit, so it can overshoot by that much until it ends, and it lists the cache only when the tally is beyond the
/// limit. A process without a limit keeps the tally right for the others. Thread-safe.
class SizeLimit {
 public:
  SizeLimit(Store& store, Pool<Queue>& queues, std::string cacheFolder, std::optional<std::uint64_t> limit)
      : store_(&store), queues_(&queues), cacheFolder_(std::move(cacheFolder)), limit_(limit) {}

  std::uint64_t Step() const { return limit_.value_or(UINT64_MAX) / 16; }

  /// Makes room for `bytes` more of the source in `folder`, by evicting others. Returns whether there is room. A source
  /// that alone reaches the limit keeps what it has: evicting its start for its end would leave a repeat no hit.
  bool Admit(const std::string& folder, std::uint64_t bytes);
  /// Says that admitted bytes are stored.
  void Count(std::uint64_t bytes);
  /// Adds to the tally what has been counted.
  void Tell();
  void Enforce();

 private:
  /// The tally, with what has been counted. The mutex is held.
  Tally Exchange();

  Store* store_;
  Pool<Queue>* queues_;
  std::string cacheFolder_;
  std::optional<std::uint64_t> limit_;
  std::mutex mutex_;
  std::optional<std::uint64_t> used_;  ///< At the last look, plus `added_`.
  std::uint64_t added_ = 0;
  std::uint64_t untold_ = 0;
  std::set<std::string> full_;
};

}  // namespace sheaf

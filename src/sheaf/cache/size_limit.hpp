#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "sheaf/cache/inventory.hpp"

namespace sheaf {

/// One process's care that a cache stays within a size. Processes do not coordinate: each looks at the whole cache
/// again whenever it has added a sixteenth of the limit, so each can overshoot by that much until it ends. Thread-safe.
class SizeLimit {
 public:
  SizeLimit(Store& store, std::string cacheFolder, std::uint64_t limit)
      : store_(&store), cacheFolder_(std::move(cacheFolder)), limit_(limit) {}

  std::uint64_t Step() const { return limit_ / 16; }

  /// Makes room for `bytes` more of the source in `folder`, by evicting others. Returns whether there is room. A source
  /// that alone reaches the limit keeps what it has: evicting its start for its end would leave a repeat no hit.
  bool Admit(const std::string& folder, std::uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (full_.contains(folder)) return false;
    if (!used_ || added_ > Step() || *used_ + bytes > limit_) {
      std::vector<SourceFolder> sources = TakeInventory(*store_, {cacheFolder_});
      if (TotalBytes(sources) + bytes > limit_) {
        Evict(*store_, sources, limit_ - std::min(limit_, std::max(bytes, Step())), folder);
      }
      used_ = TotalBytes(sources);
      added_ = 0;
    }
    if (*used_ + bytes > limit_) {
      full_.insert(folder);
      return false;
    }
    *used_ += bytes;
    added_ += bytes;
    return true;
  }

  void Enforce() {
    const std::scoped_lock lock(mutex_);
    std::vector<SourceFolder> sources = TakeInventory(*store_, {cacheFolder_});
    Prune(*store_, sources, limit_);
    used_.reset();
  }

 private:
  Store* store_;
  std::string cacheFolder_;
  std::uint64_t limit_;
  std::mutex mutex_;
  std::optional<std::uint64_t> used_;  ///< At the last look, plus `added_`.
  std::uint64_t added_ = 0;
  std::set<std::string> full_;
};

}  // namespace sheaf

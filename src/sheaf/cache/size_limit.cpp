#include "sheaf/cache/size_limit.hpp"

#include <algorithm>

#include "sheaf/base/text.hpp"
#include "sheaf/cache/inventory.hpp"

namespace sheaf {

Tally SizeLimit::Exchange() {
  Tally tally(*store_, cacheFolder_);
  const std::uint64_t bytes = std::exchange(untold_, 0);
  // Without a total, the next process that has a limit lists the cache anyway.
  if (bytes > 0 && (limit_ || tally.Sum())) queues_->Use([&](Queue& queue) { tally.Add(queue, bytes); });
  return tally;
}

bool SizeLimit::Admit(const std::string& folder, std::uint64_t bytes) {
  if (!limit_) return true;
  const std::uint64_t limit = *limit_;
  const std::scoped_lock lock(mutex_);
  if (full_.contains(folder)) return false;
  std::uint64_t used = used_.value_or(limit);
  if (added_ > Step() || used + bytes > limit) {
    Tally tally = Exchange();
    used = tally.Sum().value_or(limit);
    added_ = 0;
    if (used + bytes > limit) {
      std::vector<SourceFolder> sources = TakeInventory(*store_, {cacheFolder_});
      if (TotalBytes(sources) + bytes > limit) {
        Evict(*store_, sources, limit - std::min(limit, std::max(bytes, Step())), folder);
      }
      used = TotalBytes(sources);
      queues_->Use([&](Queue& queue) { tally.Reset(queue, used); });
    }
  }
  used_ = used;
  if (used + bytes > limit) {
    full_.insert(folder);
    return false;
  }
  used_ = used + bytes;
  added_ += bytes;
  return true;
}

void SizeLimit::Count(std::uint64_t bytes) {
  constexpr std::uint64_t kMostUntold = 256 * kMiB;
  const std::scoped_lock lock(mutex_);
  untold_ += bytes;
  if (untold_ > kMostUntold) Exchange();
}

void SizeLimit::Tell() {
  const std::scoped_lock lock(mutex_);
  if (untold_ > 0) Exchange();
}

void SizeLimit::Enforce() {
  if (!limit_) {
    Tell();
    return;
  }
  const std::scoped_lock lock(mutex_);
  used_.reset();
  Tally tally = Exchange();
  if (tally.Sum().value_or(UINT64_MAX) <= *limit_) return;
  std::vector<SourceFolder> sources = TakeInventory(*store_, {cacheFolder_});
  Prune(*store_, sources, *limit_);
  queues_->Use([&](Queue& queue) { tally.Reset(queue, TotalBytes(sources)); });
}

}  // namespace sheaf

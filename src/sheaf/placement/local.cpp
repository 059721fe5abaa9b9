// local: the threads of one process share an atomic offset.
#include <atomic>

#include "sheaf/base/clock.hpp"
#include "sheaf/placement/registry.hpp"

namespace sheaf {
namespace {

class Local final : public OffsetStrategy {
 public:
  explicit Local(const PlacementContext& context) : OffsetStrategy(context), next_(context.firstOffset) {}

  void Place(Extent& extent, Lane& lane) override {
    std::unique_lock lock(writeMutex_, std::defer_lock);
    if (Context().writesUnderLock) {
      const ScopedTimer timer(lane.reserveSeconds);
      lock.lock();
    }
    OffsetStrategy::Place(extent, lane);
  }

 protected:
  std::uint64_t Reserve(std::uint64_t length) override { return next_.fetch_add(length); }

 private:
  std::atomic<std::uint64_t> next_;
  std::mutex writeMutex_;
};

}  // namespace

StrategyKind LocalKind() {
  return {.name = "local",
          .make = MakeAs<Local>,
          .reserves = "an atomic counter",
          .recordsTravel = "in memory",
          .threadLevel = "one rank only",
          .isForOneProcess = true};
}

}  // namespace sheaf

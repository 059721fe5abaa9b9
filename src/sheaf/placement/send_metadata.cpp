// send-metadata: the aggregator hands out offsets, and each writer writes its own extent.
#include "sheaf/placement/aggregator.hpp"
#include "sheaf/placement/registry.hpp"

namespace sheaf {
namespace {

class SendMetadata final : public AggregatorStrategy {
 public:
  explicit SendMetadata(const PlacementContext& context) : AggregatorStrategy(context, "send-metadata") { Start(); }
  ~SendMetadata() override { Stop(); }

 protected:
  void Deliver(const Extent& extent, Lane& lane, std::unique_lock<std::mutex>& turn) override {
    turn.unlock();
    Write(extent, lane);
  }
};

}  // namespace

StrategyKind SendMetadataKind() {
  return {.name = "send-metadata",
          .make = MakeAs<SendMetadata>,
          .reserves = "a thread on rank 0",
          .recordsTravel = "with each cluster",
          .threadLevel = "MULTIPLE"};
}

}  // namespace sheaf

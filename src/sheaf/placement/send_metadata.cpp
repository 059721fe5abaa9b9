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

std::unique_ptr<Strategy> MakeSendMetadata(const PlacementContext& context) {
  return std::make_unique<SendMetadata>(context);
}

}  // namespace sheaf

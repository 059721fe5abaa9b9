// aggregator-key: as send-metadata, but the aggregator writes each extent's key header before it answers.
#include "sheaf/placement/aggregator.hpp"
#include "sheaf/placement/registry.hpp"

namespace sheaf {
namespace {

class AggregatorKey final : public AggregatorStrategy {
 public:
  explicit AggregatorKey(const PlacementContext& context) : AggregatorStrategy(context, "aggregator-key") { Start(); }
  ~AggregatorKey() override { Stop(); }

 protected:
  void BeforeReply(Span firstKey) override {
    const std::uint64_t lead = Context().geometry.lead;
    Stager stager(block_, lead, firstKey.offset,
                  [&](std::uint64_t at, ByteView bytes) { Context().output->WriteAt(at, bytes); });
    stager.Append(EncodeBlobKey(firstKey));
    stager.FillWithZerosTo(firstKey.offset + lead);
    stager.Flush();
  }

  void Deliver(const Extent& extent, Lane& lane, std::unique_lock<std::mutex>& turn) override {
    turn.unlock();
    Write(extent, lane, Context().geometry.lead);
  }

 private:
  Buffer block_;
};

}  // namespace

StrategyKind AggregatorKeyKind() {
  return {.name = "aggregator-key",
          .make = MakeAs<AggregatorKey>,
          .reserves = "a thread on rank 0",
          .writes = "the writer, except for the key header",
          .recordsTravel = "with each cluster",
          .threadLevel = "MULTIPLE",
          .writesKeyApart = true};
}

}  // namespace sheaf

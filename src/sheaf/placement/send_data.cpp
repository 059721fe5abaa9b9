// send-data: writers stream their extents to the aggregator, which alone writes. It holds one buffer at a time.
#include <algorithm>

#include "sheaf/base/clock.hpp"
#include "sheaf/placement/aggregator.hpp"
#include "sheaf/placement/registry.hpp"

namespace sheaf {
namespace {

constexpr int kDoneTag = 4;

class SendData final : public AggregatorStrategy {
 public:
  explicit SendData(const PlacementContext& context) : AggregatorStrategy(context, "send-data") {
    context.group.Together([&] {
      if (context.group.IsRoot()) inbox_.staging.Reserve(context.bufferSize);
    });
    Start();
  }
  ~SendData() override { Stop(); }

 protected:
  void Prepare(Lane& lane) override {
    if (!Context().group.IsRoot()) lane.staging.Reserve(Context().bufferSize);
  }

  void AfterReply(int rank, Span extent) override {
    // After a failure the rest is still received, so that the sender is never left waiting.
    const PlacementContext& context = Context();
    const auto attempt = [&](const auto& step) {
      if (!context.failure->IsSet()) context.failure->Catch(step);
    };
    attempt([&] { context.output->Prepare(extent); });
    for (std::uint64_t offset = extent.offset; offset < extent.End(); offset += context.bufferSize) {
      const std::span<char> piece = inbox_.staging.Reserve(std::min(context.bufferSize, extent.End() - offset));
      context.group.ReceiveRaw(piece, rank, kDataTag);
      attempt([&] {
        context.output->WriteAt(offset, ByteView(piece.data(), piece.size()));
        NoteWrite({.offset = offset, .length = piece.size()}, inbox_);
      });
    }
    attempt([&] { Settle(inbox_); });
    context.group.SendRaw(context.failure->IsSet() ? "-" : "+", rank, kDoneTag);
  }

  void Deliver(const Extent& extent, Lane& lane, std::unique_lock<std::mutex>& /*turn*/) override {
    const Group& group = Context().group;
    if (group.IsRoot()) {
      Write(extent, lane);
      return;
    }
    const ScopedTimer timer(lane.writeSeconds);
    char done = 0;
    group.SeeThrough([&] {
      Stager stager(lane.staging, Context().bufferSize, extent.Keys().front().offset,
                    [&](std::uint64_t /*offset*/, ByteView bytes) { group.SendRaw(bytes, 0, kDataTag); });
      extent.Emit(stager);
      stager.Flush();
      group.ReceiveRaw({&done, 1}, 0, kDoneTag);
    });
    if (done != '+') throw Error("rank 0 has failed, and writes nothing more for the other ranks");
  }

 private:
  Lane inbox_;  ///< The aggregator thread's.
};

}  // namespace

StrategyKind SendDataKind() {
  return {.name = "send-data",
          .make = MakeAs<SendData>,
          .reserves = "a thread on rank 0",
          .writes = "that thread",
          .recordsTravel = "with the data",
          .threadLevel = "MULTIPLE",
          .hasOneWriter = true};
}

}  // namespace sheaf

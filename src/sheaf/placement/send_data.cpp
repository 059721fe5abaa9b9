// send-data: writers stream their extents to the aggregator, which alone writes. It holds one buffer at a time.
#include "sheaf/placement/send_data.hpp"

#include <algorithm>

#include "sheaf/base/clock.hpp"
#include "sheaf/placement/aggregator.hpp"
#include "sheaf/placement/registry.hpp"

namespace sheaf {
namespace {

constexpr int kDoneTag = 4;

class SendData final : public AggregatorStrategy {
 public:
  explicit SendData(const PlacementContext& context, Stream stream = {})
      : AggregatorStrategy(context, "send-data"), stream_(std::move(stream)) {
    context.group.Together([&] {
      if (context.group.IsRoot()) inbox_.staging.Reserve(context.bufferSize);
    });
    Start();
  }
  ~SendData() override { Stop(); }

 protected:
  void Prepare(Lane& lane) override {
    if (!Context().group.IsRoot() || stream_.write) lane.staging.Reserve(Context().bufferSize);
  }

  void AfterReply(int rank, Span extent) override {
    // After a failure the rest is still received, so that the sender is never left waiting.
    const PlacementContext& context = Context();
    const auto attempt = [&](const auto& step) {
      if (!context.failure->IsSet()) context.failure->Catch(step);
    };
    if (!stream_.write) attempt([&] { context.output->Prepare(extent); });
    for (std::uint64_t offset = extent.offset; offset < extent.End(); offset += context.bufferSize) {
      const std::span<char> piece = inbox_.staging.Reserve(std::min(context.bufferSize, extent.End() - offset));
      context.group.ReceiveRaw(piece, rank, kDataTag);
      attempt([&] {
        const ByteView bytes(piece.data(), piece.size());
        if (stream_.write) {
          stream_.write(offset, bytes);
          return;
        }
        context.output->WriteAt(offset, bytes);
        NoteWrite({.offset = offset, .length = piece.size()}, inbox_);
      });
    }
    attempt([&] { stream_.write ? stream_.endExtent() : Settle(inbox_); });
    context.group.SendRaw(context.failure->IsSet() ? "-" : "+", rank, kDoneTag);
  }

  void Deliver(const Extent& extent, Lane& lane, std::unique_lock<std::mutex>& /*turn*/) override {
    const Group& group = Context().group;
    if (group.IsRoot() && !stream_.write) {
      Write(extent, lane);
      return;
    }
    const ScopedTimer timer(lane.writeSeconds);
    const auto emit = [&](WriteAt write) {
      Stager stager(lane.staging, Context().bufferSize, extent.Keys().front().offset, std::move(write));
      extent.Emit(stager);
      stager.Flush();
    };
    if (group.IsRoot()) {
      emit(stream_.write);
      stream_.endExtent();
      return;
    }
    char done = 0;
    group.SeeThrough([&] {
      emit([&](std::uint64_t /*offset*/, ByteView bytes) { group.SendRaw(bytes, 0, kDataTag); });
      group.ReceiveRaw({&done, 1}, 0, kDoneTag);
    });
    if (done != '+') throw Error("rank 0 has failed, and writes nothing more for the other ranks");
  }

 private:
  Stream stream_;
  Lane inbox_;  ///< The aggregator thread's.
};

}  // namespace

std::unique_ptr<Strategy> SendDataTo(Stream stream, const PlacementContext& context) {
  return std::make_unique<SendData>(context, std::move(stream));
}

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

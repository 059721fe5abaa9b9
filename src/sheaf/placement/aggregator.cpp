#include "sheaf/placement/aggregator.hpp"

#include "sheaf/base/clock.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/thread.hpp"

namespace sheaf {
namespace {

constexpr int kRequestTag = 2;
constexpr int kReplyTag = 3;

}  // namespace

AggregatorStrategy::AggregatorStrategy(const PlacementContext& context, const char* name)
    : Strategy(context), next_(context.firstOffset) {
  if (context.group.Size() > 1) {
    context.group.Together([&] { RequireThreadMultiple(Format("the strategy {}", name)); });
  }
}

void AggregatorStrategy::Start() {
  const Group& group = Context().group;
  group.Together([&] {
    if (!group.IsRoot() || group.Size() == 1) return;
    // I/O errors are remembered inside. What is left breaks the exchange.
    thread_ = StartThread("serve the other ranks",
                          [this, &group](const std::stop_token& stop) { group.SeeThrough([&] { Serve(stop); }); });
  });
}

Span AggregatorStrategy::Admit(Record record) {
  const Span extent{.offset = next_, .length = record.keys.back().End()};
  next_ = extent.End();
  Relocate(record, extent.offset);
  Context().failure->Catch([&] { BeforeReply(record.keys.front()); });
  Keep(std::move(record));
  return extent;
}

void AggregatorStrategy::Serve(const std::stop_token& stop) {
  const Group& group = Context().group;
  for (Backoff backoff; !stop.stop_requested();) {
    const int rank = group.Probe(kRequestTag);
    if (rank < 0) {
      backoff.Pause();
      continue;
    }
    Record record = DecodeRecord(group.Receive(rank, kRequestTag));
    const std::scoped_lock lock(turn_);
    const Span extent = Admit(std::move(record));
    group.SendRaw(Encoder().U64(extent.offset).View(), rank, kReplyTag);
    AfterReply(rank, extent);
    backoff = Backoff();
  }
}

void AggregatorStrategy::Place(Extent& extent, Lane& lane) {
  const Group& group = Context().group;
  const auto& record = extent.GetRecord();
  if (!record) throw Error("an aggregator places whole clusters only");

  Prepare(lane);
  std::unique_lock turn(turn_, std::defer_lock);
  {
    const ScopedTimer timer(lane.reserveSeconds);
    turn.lock();
    if (group.IsRoot()) {
      extent.MoveTo(Admit(*record).offset);
    } else {
      const Bytes request = EncodeRecord(*record);
      group.SeeThrough([&] {
        group.Send(request, 0, kRequestTag);
        Bytes reply(8, '\0');
        group.ReceiveRaw(reply, 0, kReplyTag);
        extent.MoveTo(Decoder(reply).U64());
      });
    }
  }
  Deliver(extent, lane, turn);
}

}  // namespace sheaf

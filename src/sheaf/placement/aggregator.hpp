#pragma once

#include <mutex>
#include <thread>

#include "sheaf/placement/strategy.hpp"

namespace sheaf {

/// Rank 0 owns the offset and collects each record as its cluster is reserved. A thread of its own serves the other
/// ranks, one request at a time, and sleeps when there is none. Rank 0's writers take turns with it and send nothing.
class AggregatorStrategy : public Strategy {
 public:
  AggregatorStrategy(const PlacementContext& context, const char* name);
  void Place(Extent& extent, Lane& lane) final;

 protected:
  static constexpr int kDataTag = 1;

  /// Collective. The thread calls the functions below, so a subclass starts it last in its constructor and stops it in
  /// its destructor.
  void Start();
  void Stop() { thread_ = {}; }
  void Release() final { Stop(); }

  /// On the writer's rank, while it can still fail without keeping the aggregator waiting.
  virtual void Prepare(Lane& /*lane*/) {}
  /// On rank 0, before the writer learns its offset. `firstKey` starts the extent.
  virtual void BeforeReply(Span /*firstKey*/) {}
  /// On rank 0, after a writer of another rank has learnt its offset.
  virtual void AfterReply(int /*rank*/, Span /*extent*/) {}
  /// On the writer's rank, with the extent moved. `turn` keeps this rank's other writers, and on rank 0 the thread,
  /// from starting a request. Unlock it as soon as the aggregator is not needed any more.
  virtual void Deliver(const Extent& extent, Lane& lane, std::unique_lock<std::mutex>& turn) = 0;

 private:
  /// Reserves for a record laid out from offset 0, and keeps it. The caller holds the turn.
  Span Admit(Record record);
  void Serve(const std::stop_token& stop);

  std::mutex turn_;
  std::uint64_t next_;
  std::jthread thread_;
};

}  // namespace sheaf

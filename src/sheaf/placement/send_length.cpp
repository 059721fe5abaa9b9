// send-length: a thread on rank 0 answers a length with an offset. Records stay with their writers.
#include <array>
#include <atomic>
#include <thread>

#include "sheaf/base/clock.hpp"
#include "sheaf/base/thread.hpp"
#include "sheaf/placement/registry.hpp"

namespace sheaf {
namespace {

class SendLength final : public OffsetStrategy {
 public:
  explicit SendLength(const PlacementContext& context) : OffsetStrategy(context), next_(context.firstOffset) {
    const Group& group = Context().group;
    if (group.Size() == 1) return;
    group.Together([] { RequireThreadMultiple("the strategy send-length"); });
    group.Together([&] {
      if (!group.IsRoot()) return;
      thread_ = StartThread("serve the other ranks",
                            [this, &group](const std::stop_token& stop) { group.SeeThrough([&] { Serve(stop); }); });
    });
  }

 protected:
  std::uint64_t Reserve(std::uint64_t length) override {
    const Group& group = Context().group;
    if (group.IsRoot()) return next_.fetch_add(length);
    const std::scoped_lock lock(asking_);
    return group.SeeThrough([&] {
      Tell(0, kLengthTag, length);
      return Hear(0, kOffsetTag);
    });
  }

  void Release() override { thread_ = {}; }

 private:
  static constexpr int kLengthTag = 1;
  static constexpr int kOffsetTag = 2;

  void Tell(int rank, int tag, std::uint64_t number) const {
    std::array<char, sizeof(number)> bytes{};
    StoreLittleEndian(number, bytes.data());
    Context().group.SendRaw({bytes.data(), bytes.size()}, rank, tag);
  }

  std::uint64_t Hear(int rank, int tag) const {
    std::array<char, sizeof(std::uint64_t)> bytes{};
    Context().group.ReceiveRaw(bytes, rank, tag);
    return LoadLittleEndian(bytes.data());
  }

  void Serve(const std::stop_token& stop) {
    for (Backoff backoff; !stop.stop_requested();) {
      if (const int rank = Context().group.Probe(kLengthTag); rank >= 0) {
        Tell(rank, kOffsetTag, next_.fetch_add(Hear(rank, kLengthTag)));
        backoff = Backoff();
      } else {
        backoff.Pause();
      }
    }
  }

  std::atomic<std::uint64_t> next_;  ///< On rank 0.
  std::mutex asking_;                ///< An answer does not say which of a rank's threads it is for.
  std::jthread thread_;
};

}  // namespace

StrategyKind SendLengthKind() {
  return {.name = "send-length",
          .make = MakeAs<SendLength>,
          .reserves = "a thread on rank 0, which gets only a length",
          .threadLevel = "MULTIPLE"};
}

}  // namespace sheaf

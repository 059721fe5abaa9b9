// lock-output: the offset lives in a block of the output itself, inside the padding after the file header.

#include "sheaf/base/format.hpp"
#include "sheaf/placement/locked_counter.hpp"
#include "sheaf/placement/registry.hpp"

namespace sheaf {
namespace {

class LockOutput final : public OffsetStrategy {
 public:
  explicit LockOutput(const PlacementContext& context)
      : OffsetStrategy(context),
        counter_(context.group, context.output->GetDescriptor(), context.counterBlock, context.firstOffset) {}

 protected:
  std::uint64_t Reserve(std::uint64_t length) override { return counter_.Advance(length); }

 private:
  LockedCounter counter_;
};

std::unique_ptr<Strategy> MakeLockOutput(const PlacementContext& context) {
  if (context.output->IsDevice()) {
    throw Agreed<UsageError>(
        Format("the strategy lock-output keeps its offset in the output, and '{}' is not a regular "
               "file; use lock-file",
               context.output->GetAddress().path));
  }
  return std::make_unique<LockOutput>(context);
}

}  // namespace

StrategyKind LockOutputKind() {
  return {.name = "lock-output",
          .make = MakeLockOutput,
          .reserves = "a lock on a block of the output",
          .needsLocks = true,
          .needsCounterBlock = true};
}

}  // namespace sheaf

#include "sheaf/placement/registry.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"

namespace sheaf {

const std::vector<StrategyKind>& Strategies() {
#define SHEAF_CALL(Function) Function(),
  static const std::vector<StrategyKind> kKinds{SHEAF_STRATEGIES(SHEAF_CALL)};
#undef SHEAF_CALL
  return kKinds;
}

const StrategyKind* FindStrategy(std::string_view name) {
  const auto found = std::ranges::find(Strategies(), name, &StrategyKind::name);
  return found == Strategies().end() ? nullptr : &*found;
}

std::vector<const StrategyKind*> AutoStrategies(const Group& group, bool writesUnderLock) {
  if (!group.UsesMpi() || writesUnderLock) return {FindStrategy("local")};
  if (group.Size() == 1 || group.Sum(HasThreadMultiple() ? 0 : 1) == 0) return {FindStrategy("send-length")};
  // Locks need no MPI, so any thread can write. Without them, only the one that opened the file can.
  return {FindStrategy("lock-file"), FindStrategy("one-sided")};
}

std::unique_ptr<Strategy> MakeStrategy(const StrategyKind& kind, const PlacementContext& context) {
  if (kind.isForOneProcess && context.group.Size() > 1) {
    throw Agreed<UsageError>(Format("the strategy {} is for one process, and there are {} ranks; use auto", kind.name,
                                    context.group.Size()));
  }
  if (kind.needsMpi && !context.group.UsesMpi()) {
    throw Agreed<UsageError>(
        Format("the strategy {} needs MPI; pass a communicator, or use the strategy local", kind.name));
  }
  return kind.make(context);
}

}  // namespace sheaf

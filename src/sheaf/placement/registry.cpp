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

std::unique_ptr<Strategy> MakeStrategy(const StrategyKind& kind, const PlacementContext& context) {
  if (kind.isForOneProcess && context.group.Size() > 1) {
    throw Agreed<UsageError>(Format("the strategy {} is for one process, and there are {} ranks; use send-metadata",
                                    kind.name, context.group.Size()));
  }
  if (kind.needsMpi && !context.group.UsesMpi()) {
    throw Agreed<UsageError>(
        Format("the strategy {} needs MPI; pass a communicator, or use the strategy local", kind.name));
  }
  return kind.make(context);
}

}  // namespace sheaf

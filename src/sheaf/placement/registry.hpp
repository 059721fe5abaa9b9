#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sheaf/placement/strategy.hpp"

namespace sheaf {

struct StrategyKind {
  std::string_view name;
  std::unique_ptr<Strategy> (*make)(const PlacementContext&);
  bool needsCounterBlock = false;
  bool writesKeyApart = false;
  bool hasOneWriter = false;  ///< Rank 0 writes for all.
  /// Then even one process needs MPI, and only MPI_THREAD_MULTIPLE lets a thread of sheaf's reserve.
  bool reservesThroughWindow = false;
};

std::unique_ptr<Strategy> MakeLocal(const PlacementContext& context);
std::unique_ptr<Strategy> MakeSendData(const PlacementContext& context);
std::unique_ptr<Strategy> MakeSendMetadata(const PlacementContext& context);
std::unique_ptr<Strategy> MakeAggregatorKey(const PlacementContext& context);
std::unique_ptr<Strategy> MakeOneSided(const PlacementContext& context);
std::unique_ptr<Strategy> MakeLockFile(const PlacementContext& context);
std::unique_ptr<Strategy> MakeLockOutput(const PlacementContext& context);

inline constexpr std::array kStrategies{
    StrategyKind{.name = "local", .make = MakeLocal},
    StrategyKind{.name = "send-data", .make = MakeSendData, .hasOneWriter = true},
    StrategyKind{.name = "send-metadata", .make = MakeSendMetadata},
    StrategyKind{.name = "aggregator-key", .make = MakeAggregatorKey, .writesKeyApart = true},
    StrategyKind{.name = "one-sided", .make = MakeOneSided, .reservesThroughWindow = true},
    StrategyKind{.name = "lock-file", .make = MakeLockFile},
    StrategyKind{.name = "lock-output", .make = MakeLockOutput, .needsCounterBlock = true},
};

}  // namespace sheaf

#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "sheaf/placement/strategy.hpp"

namespace sheaf {

/// All that the rest of sheaf, the harness and the manual know of a strategy.
struct StrategyKind {
  std::string_view name;
  std::unique_ptr<Strategy> (*make)(const PlacementContext&) = nullptr;
  // In words, for people.
  std::string_view reserves;
  std::string_view writes = "the writer";
  std::string_view recordsTravel = "at commit";
  std::string_view threadLevel = "any";  ///< Of MPI, with several ranks.

  bool isForOneProcess = false;
  /// Even in one process. Only MPI_THREAD_MULTIPLE then lets a thread of sheaf's reserve.
  bool needsMpi = false;
  bool needsLocks = false;
  bool hasOneWriter = false;  ///< Rank 0 writes for all.
  bool needsCounterBlock = false;
  bool writesKeyApart = false;
};

template <typename Kind>
std::unique_ptr<Strategy> MakeAs(const PlacementContext& context) {
  return std::make_unique<Kind>(context);
}

// A line for each strategy, in the order of help and figures. Its own file defines the function.
// clang-format off
#define SHEAF_STRATEGIES(EACH) \
  EACH(LocalKind) \
  EACH(SendDataKind) \
  EACH(SendMetadataKind) \
  EACH(AggregatorKeyKind) \
  EACH(OneSidedKind) \
  EACH(LockFileKind) \
  EACH(LockOutputKind) \
  EACH(SendLengthKind) \
  /* The end. */
// clang-format on
#define SHEAF_DECLARE(Function) StrategyKind Function();
SHEAF_STRATEGIES(SHEAF_DECLARE)
#undef SHEAF_DECLARE

const std::vector<StrategyKind>& Strategies();
/// Null for "auto", or any other name that no strategy has.
const StrategyKind* FindStrategy(std::string_view name);
/// Collective. What "auto" stands for with a file: strategies that the ranks' thread level allows, and whose
/// reservations send only a length. The first that can be made is taken. They all lay out a file alike.
std::vector<const StrategyKind*> AutoStrategies(const Group& group, bool writesUnderLock);
/// Collective. Throws UsageError if the strategy cannot serve this group.
std::unique_ptr<Strategy> MakeStrategy(const StrategyKind& kind, const PlacementContext& context);

}  // namespace sheaf

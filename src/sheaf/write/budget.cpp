// What a memory budget leaves beside the staging buffer has five equal shares. One is for the open pages of ROOT's
// fields, one for those of batches, two for a sealed cluster even if nothing in it shrinks, and one for the start of
// the next cluster while that one is written, and for the ends of memory blocks.
#include "sheaf/write/budget.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

constexpr std::uint64_t kShares = 5;
constexpr std::uint64_t kPagesPerShare = 16;
constexpr std::uint64_t kLeastPerColumn = kKiB;

std::uint64_t Share(const WriteOptions& options) {
  return options.memoryBudget ? (*options.memoryBudget - options.bufferSize) / kShares : 0;
}

}  // namespace

void FitToBudget(WriteOptions& options) {
  if (!options.memoryBudget) return;
  options.clusterSize = std::min(options.clusterSize, 2 * Share(options));
  options.pageSize = std::min(options.pageSize, Share(options) / kPagesPerShare);
}

void RequireBudgetFor(std::size_t columns, const WriteOptions& options) {
  if (!options.memoryBudget || Share(options) >= columns * kLeastPerColumn) return;
  const std::uint64_t needed = RoundUp((kShares * columns * kLeastPerColumn) + options.bufferSize, kMiB);
  throw UsageError(Format("option memory-budget: {} columns need {}, not {}", columns, FormatSize(needed),
                          FormatSize(*options.memoryBudget)));
}

rootio::FillSettings FillSettingsOf(const WriteOptions& options) {
  return {.compression = options.compression,
          .clusterSize = options.clusterSize,
          .pageSize = options.pageSize,
          .openBytes = Share(options),
          .clusterBytes = 2 * Share(options)};
}

std::uint64_t HeadStart(const WriteOptions& options) { return options.writeBehind ? options.clusterSize / 4 : 0; }

std::size_t BlockSize(const WriteOptions& options) {
  // Large blocks waste least at their ends. Writing behind, two clusters each hold one that is partly used.
  return std::clamp(options.clusterSize / (options.writeBehind ? 8 : 2), 64 * kKiB, 64 * kMiB);
}

}  // namespace sheaf

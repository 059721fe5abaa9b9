// What a memory budget leaves beside the staging buffer has seven equal shares. One is for open pages, and one
// for those of ROOT's fields. Two are for a sealed cluster even if nothing in it shrinks, and one for the
// start of the next while that one is written. Two are for the ends of memory blocks, the heap's gaps and page lists.
#include "sheaf/write/budget.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/rootio/compression.hpp"

namespace sheaf {
namespace {

constexpr std::uint64_t kShares = 7;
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
  rootio::FillSettings settings{.compression = options.compression,
                                .clusterSize = options.clusterSize,
                                .pageSize = options.pageSize,
                                .openBytes = Share(options)};
  settings.clusterBytes = std::min(2 * Share(options), settings.MostClusterBytes());
  return settings;
}

std::uint64_t HeadStart(const WriteOptions& options) { return options.writeBehind ? options.clusterSize / 4 : 0; }

std::size_t SealThreads(const WriteOptions& options, std::size_t writers) {
  const std::size_t threads = options.sealThreads.value_or(rootio::ImplicitThreads() / writers);
  // Each has two pages, before and after compression.
  return options.memoryBudget ? std::min<std::size_t>(threads, kPagesPerShare / 4) : threads;
}

std::size_t BlockSize(const WriteOptions& options) {
  // Large blocks waste least at their ends. Writing behind, two clusters each hold one that is partly used.
  return std::clamp(options.clusterSize / (options.writeBehind ? 8 : 2), 64 * kKiB, 64 * kMiB);
}

}  // namespace sheaf

#include "sheaf/storage/alignment.hpp"

#include <unistd.h>

#include <algorithm>

#include "sheaf/base/text.hpp"
#include "sheaf/storage/cephfs.hpp"

namespace sheaf {
namespace {

constexpr std::uint64_t kLargestAlignment = 512 * kMiB;
/// With half a stripe of padding on average, full clusters then grow by 1.6 % at most.
constexpr std::uint64_t kFewestStripesInACluster = 32;

/// Whole stripes keep clients from locking each other's. One client has no rival, and one stripe no boundaries.
Alignment LustreAlignment(const Striping& striping, int nodes, std::uint64_t clusterSize) {
  const std::uint64_t stripe = striping.size.value_or(0);
  const bool helps = nodes > 1 && stripe != 0 && striping.count != 1 && striping.count != 0;
  const bool isCheap = stripe <= std::min(clusterSize / kFewestStripesInACluster, kLargestAlignment);
  return {.step = helps && isCheap ? stripe : SmallestBlock(), .written = SmallestBlock()};
}

}  // namespace

std::uint64_t SmallestBlock() { return std::max<std::uint64_t>(4 * kKiB, getpagesize()); }

Alignment AutoAlignment(const Descriptor& file, const Layout& layout, int nodes, std::uint64_t clusterSize) {
  if (layout.fileSystem == "lustre") return LustreAlignment(layout.striping, nodes, clusterSize);
  const std::uint64_t step = layout.fileSystem == "cephfs" ? cephfs::AutoAlignment(file, layout.striping)
                                                           : std::clamp(layout.blockSize, 4 * kKiB, kLargestAlignment);
  return {.step = step, .written = step};
}

}  // namespace sheaf

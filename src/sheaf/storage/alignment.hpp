#pragma once

#include <cstdint>

#include "sheaf/layout.hpp"
#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

/// A page of memory, and at least 4 KiB. Writers that share one wait for each other.
std::uint64_t SmallestBlock();

struct Alignment {
  std::uint64_t step = 1;  ///< Each extent's length is a multiple of it.
  /// Its padding is written only up to a multiple of this. The rest is a hole, which takes no space.
  std::uint64_t written = 1;
};

/// What `--alignment auto` means for `file`, if so many `nodes` write clusters of `clusterSize` to it.
/// On CephFS this may wait for the monitors, so one rank asks for all.
Alignment AutoAlignment(const Descriptor& file, const Layout& layout, int nodes, std::uint64_t clusterSize);

}  // namespace sheaf

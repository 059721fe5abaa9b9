#pragma once

#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

/// As WriteAt, but on a node's own disk a large write goes past the page cache, where finding fresh memory for it takes
/// longer than the disk does. No other thread may use the descriptor meanwhile.
void WriteUncached(const Descriptor& file, std::uint64_t offset, std::span<const ByteView> pieces);

}  // namespace sheaf

#pragma once

#include <cstddef>
#include <span>

#include "sheaf/base/bytes.hpp"
#include "sheaf/base/columns.hpp"

namespace sheaf {

/// Transforms the pieces' little-endian numbers of 2, 4 or 8 bytes, and stores all their first bytes, then all their
/// second, and so on, until `page` is full. It uses the widest vector instructions that the processor has.
void SplitPlanes(Transform transform, std::size_t width, std::span<const ByteView> pieces, std::span<char> page);
/// The same with those that every processor has.
void SplitPlanesPortably(Transform transform, std::size_t width, std::span<const ByteView> pieces,
                         std::span<char> page);

}  // namespace sheaf

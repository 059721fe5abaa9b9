#pragma once

#include <cstddef>

#include "sheaf/base/columns.hpp"

namespace sheaf {

/// Transforms `count` little-endian numbers of 2, 4 or 8 bytes, and stores all their first bytes, then all their
/// second, and so on. It uses the widest vector instructions that the processor has.
void SplitPlanes(Transform transform, std::size_t width, const void* from, std::size_t count, char* to);
/// The same with those that every processor has.
void SplitPlanesPortably(Transform transform, std::size_t width, const void* from, std::size_t count, char* to);

}  // namespace sheaf

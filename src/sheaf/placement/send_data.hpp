#pragma once

#include <functional>
#include <memory>

#include "sheaf/placement/strategy.hpp"

namespace sheaf {

/// Takes a file's extents on rank 0, in the order of their offsets, from one thread at a time.
struct Stream {
  WriteAt write;
  std::function<void()> endExtent;
};

/// Collective. The strategy send-data, with `stream` in the place of the context's output.
std::unique_ptr<Strategy> SendDataTo(Stream stream, const PlacementContext& context);

}  // namespace sheaf

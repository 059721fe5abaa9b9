#pragma once

#include <cstdint>

namespace sheaf {

/// What reading has moved, metadata included.
struct Traffic {
  std::uint64_t originRequests = 0;  ///< A vector read is one.
  std::uint64_t originBytes = 0;
  std::uint64_t cacheRequests = 0;
  std::uint64_t cacheBytes = 0;
};

}  // namespace sheaf

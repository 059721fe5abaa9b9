#pragma once

#include <cstdint>
#include <random>

namespace sheaf {

/// For names that no other process chooses. It is not seeded, so that a forked process does not repeat its parent.
inline std::uint64_t RandomNumber() {
  thread_local std::random_device device;
  return (std::uint64_t{device()} << 32U) | device();
}

}  // namespace sheaf

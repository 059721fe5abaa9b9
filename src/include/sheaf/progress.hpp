#pragma once

#include <cstdint>
#include <functional>

namespace sheaf {

/// Told how many more entries are done. Returning false stops the work.
using Progress = std::function<bool(std::uint64_t entries)>;

}  // namespace sheaf

#pragma once

#include <optional>
#include <string>

#include "sheaf/base/group.hpp"
#include "sheaf/recover.hpp"

namespace sheaf {

/// Collective; the result is rank 0's. Returns nothing, and leaves the input as it is, where finishing it could lose
/// something.
std::optional<Recovery> RecoverInPlace(const Group& group, int threads, const std::string& input,
                                       const std::string& path, const Warn& warn);

}  // namespace sheaf

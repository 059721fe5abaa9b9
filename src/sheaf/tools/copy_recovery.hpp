#pragma once

#include <string>

#include "sheaf/format/shared_scan.hpp"
#include "sheaf/recover.hpp"

namespace sheaf {

/// Collective; the result is rank 0's. `original` is the path of the input, or empty.
Recovery RecoverByCopy(const SharedInput& input, const std::string& original, const std::string& path, bool mayReplace,
                       const Warn& warn);

}  // namespace sheaf

#pragma once

#include <vector>

#include "sheaf/options.hpp"
#include "sheaf/settings/table.hpp"

namespace sheaf {

/// Every write option, bound to its member of `options`.
settings::Table TableOf(WriteOptions& options);
std::vector<settings::Option> ListOptions(WriteOptions options);
/// Those that differ from their defaults.
std::vector<settings::Option> ChangedOptions(const WriteOptions& options);

}  // namespace sheaf

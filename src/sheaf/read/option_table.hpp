#pragma once

#include <vector>

#include "sheaf/read_options.hpp"
#include "sheaf/settings/table.hpp"

namespace sheaf {

/// Every read option, bound to its member of `options`.
settings::Table TableOf(ReadOptions& options);
std::vector<settings::Option> ListOptions(ReadOptions options);
/// Those that differ from their defaults.
std::vector<settings::Option> ChangedOptions(const ReadOptions& options);

}  // namespace sheaf

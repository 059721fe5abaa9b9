#pragma once

#include <string>
#include <vector>

#include "sheaf/read_options.hpp"

namespace sheaf {

/// The inputs that a path or URL with `*`, `?` or `[…]` stands for, sorted: files, files on an XRootD server, datasets
/// in a store, or offline what the cache holds. Any other name, and one that exists as it is, stands for itself.
std::vector<std::string> MatchInputs(const std::string& pattern, const ReadOptions& options);

}  // namespace sheaf

#pragma once

#include <map>
#include <string>

#include "sheaf/read_options.hpp"

namespace sheaf {

/// Where the user's own .rootrc is, also while the variables below are set.
std::string RootSettingsFolder();
/// The environment variables under which any program reads the RNTuples at root:// and http(s):// URLs through sheaf,
/// with these options. Writes what ROOT needs for that into `folder`.
std::map<std::string, std::string> PrepareEnvironment(const ReadOptions& options, const std::string& folder);

}  // namespace sheaf

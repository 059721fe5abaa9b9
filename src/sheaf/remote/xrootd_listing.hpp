#pragma once

#include <string>
#include <vector>

#include "sheaf/remote/retry.hpp"

namespace sheaf {

/// The names in a folder, also of all servers behind a redirector. Those of folders end in '/'.
std::vector<std::string> ListXRootDFolder(const std::string& url, const Patience& patience);

}  // namespace sheaf

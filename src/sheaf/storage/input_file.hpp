#pragma once

#include <memory>
#include <string>

#include "sheaf/storage/origin.hpp"

namespace sheaf {

/// Opens a local regular file for reading. Throws with the path and the reason.
std::shared_ptr<const Origin> OpenInput(const std::string& path);

}  // namespace sheaf

#pragma once

#include <memory>
#include <string>

#include "sheaf/storage/origin.hpp"

namespace sheaf {

/// Opens a local regular file for reading. Throws with the path and the reason.
std::shared_ptr<const Origin> OpenInput(const std::string& path);
/// The same, but once anybody has written to the file, every read throws.
std::shared_ptr<const Origin> OpenSteadyInput(const std::string& path);

}  // namespace sheaf

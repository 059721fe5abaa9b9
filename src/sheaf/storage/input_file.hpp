#pragma once

#include <memory>
#include <string>

#include "sheaf/base/byte_source.hpp"

namespace sheaf {

/// Opens a local regular file for reading. Throws with the path and the reason.
std::shared_ptr<const ByteSource> OpenInput(const std::string& path);

}  // namespace sheaf

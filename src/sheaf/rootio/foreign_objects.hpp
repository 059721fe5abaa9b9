#pragma once

#include <string>

#include "sheaf/base/bytes.hpp"

namespace sheaf::rootio {

/// Call it before ROOT reads an object that is only to be stored again. Throws if the object leads to data elsewhere,
/// or if reading it would run code that it holds.
void RequireSelfContained(const std::string& className, ByteView payload);

}  // namespace sheaf::rootio

#pragma once

#include <vector>

#include "sheaf/base/bytes.hpp"

namespace sheaf::rootio {

/// Sets the value of a `std::vector` field that was created from a type name, to items that are plain bytes and no
/// `bool`. ROOT keeps such a value in a vector of `char`, whatever the items are.
inline void AssignItems(void* vector, ByteView items) {
  static_cast<std::vector<char>*>(vector)->assign(items.begin(), items.end());
}

}  // namespace sheaf::rootio

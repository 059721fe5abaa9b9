#pragma once

#include <span>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/bytes.hpp"
#include "sheaf/base/columns.hpp"

namespace sheaf {

/// Makes a page of `count` elements. All pieces but the last hold a multiple of 64 bytes.
void PackPage(const ColumnCoding& coding, std::span<const ByteView> pieces, std::size_t count, std::span<char> page,
              Buffer& scratch);

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <vector>

#include "sheaf/base/bytes.hpp"
#include "sheaf/base/columns.hpp"

namespace sheaf::rootio {

/// For each physical column, how many byte planes its pages are split into. 1 if they are not.
std::vector<std::uint8_t> CountPlanes(ByteView header);

/// Throws UsageError, naming the field, unless columnar arrays can fill every field of the header.
ColumnarSchema MakeColumnarSchema(ByteView header);

}  // namespace sheaf::rootio

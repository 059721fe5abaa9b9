#pragma once

#include <cstdint>
#include <vector>

#include "sheaf/base/bytes.hpp"
#include "sheaf/base/columns.hpp"

namespace sheaf::rootio {

/// ROOT cannot read an optional of an untyped record. As by uproot, it is stored as an untyped collection with this
/// alias.
inline constexpr const char* kUntypedOptional = "std::optional<>";

/// For each physical column, how many byte planes its pages are split into. 1 if they are not.
std::vector<std::uint8_t> CountPlanes(ByteView header);

/// For each physical column, how the elements that ROOT's field would hold are packed.
std::vector<ColumnCoding> CodingsOf(ByteView header);

/// Throws UsageError, naming the field, unless columnar arrays can fill every field of the header.
ColumnarSchema MakeColumnarSchema(ByteView header);

}  // namespace sheaf::rootio

#pragma once

#include "sheaf/base/pages.hpp"

// How a record lists pages that lie one behind the other: in about five bytes each. docs/format.md specifies it.
namespace sheaf {

/// Pages with one offset are the same bytes. The length of the result does not otherwise depend on the offsets.
Bytes EncodeShortList(const std::vector<ColumnPages>& columns);
std::vector<ColumnPages> DecodeShortList(Decoder& in);

}  // namespace sheaf

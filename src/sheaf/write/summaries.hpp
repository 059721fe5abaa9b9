#pragma once

#include "sheaf/base/bytes.hpp"
#include "sheaf/summary.hpp"

namespace sheaf {

/// For rank 0 to tell the others. The phases are left out.
Bytes EncodeSummary(const Summary& summary);
Summary DecodeSummary(ByteView bytes);

/// Says which fields were filled with zeros, if any were.
void WarnOfFilled(const Summary& summary, const Warn& warn);

}  // namespace sheaf

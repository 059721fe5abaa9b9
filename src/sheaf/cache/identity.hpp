#pragma once

#include <memory>
#include <optional>
#include <string>

#include "sheaf/cache/excerpt.hpp"
#include "sheaf/storage/origin.hpp"

namespace sheaf {

struct Identity {
  std::string digits;  ///< 32, hexadecimal. No other source, and no other version of this one, has them.
  Excerpt outline;     ///< What was read to find them.
};

/// Nothing if the source is no ROOT file. Throws UsageError for one whose versions cannot be told apart.
///
/// The footer's checksum covers where the pages are, not what they hold, and a time can be put back. So it takes the
/// origin's stamp, the size, the file's UUID, its keys, and each RNTuple's anchor and footer.
std::optional<Identity> Identify(const std::shared_ptr<const ByteSource>& source, const Origin::Stamp& stamp);

}  // namespace sheaf

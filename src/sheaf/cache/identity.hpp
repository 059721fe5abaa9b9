#pragma once

#include <memory>
#include <optional>
#include <string>

#include "sheaf/storage/origin.hpp"

namespace sheaf {

/// 32 hexadecimal digits that no other source, and no other version of this one, has. Nothing if the source is no
/// ROOT file. Throws UsageError for one whose versions cannot be told apart.
///
/// The footer's checksum covers where the pages are, not what they hold, and a time can be put back. So it takes the
/// origin's stamp, the size, the file's UUID, its keys, and each RNTuple's anchor and footer.
std::optional<std::string> Identify(const std::shared_ptr<const ByteSource>& source, const Origin::Stamp& stamp);

}  // namespace sheaf

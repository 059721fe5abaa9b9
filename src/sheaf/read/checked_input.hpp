#pragma once

#include <memory>

#include "sheaf/read/cached_input.hpp"
#include "sheaf/read/opener.hpp"

namespace sheaf {

/// ROOT and uproot do not say when bytes fail a checksum, and uproot checks no page. So this checks what they are
/// about to get, and has the cache heal: envelopes, pages and compressed keys. If it `decompresses`, it also checks the
/// baskets and the pages without a checksum that come from the origin.
std::shared_ptr<const ByteSource> CheckFor(Reader reader, std::shared_ptr<const CachedInput> input, bool decompresses);

}  // namespace sheaf

#pragma once

#include "sheaf/format/key.hpp"
#include "sheaf/trees/streamer_info.hpp"

namespace sheaf::trees {

/// The payload of `key` as it must be behind a header of `headerSize` bytes, since references in it count from the
/// start of the key. Throws if it may have some, and is not as `classes` describe it.
Bytes MoveObject(const Key& key, Bytes payload, std::size_t headerSize, const Classes& classes);

}  // namespace sheaf::trees

#pragma once

#include "sheaf/format/catalog.hpp"
#include "sheaf/format/head.hpp"
#include "sheaf/format/stager.hpp"

namespace sheaf {

/// Appends everything that follows the last extent: each dataset's envelopes that are not written yet, the anchors and
/// objects in their directories, the object index, the streamer info and the free list. Returns `head` as it must read
/// once these are stored. `written` is as for Widener.
Head WriteTail(const Catalog& catalog, Head head, Stager& stager, const ByteSource* written = nullptr);
/// Whether WriteTail has a use for `written`.
bool TailMayReadPages(const Catalog& catalog);

}  // namespace sheaf

#pragma once

#include <cstdint>

#include "sheaf/format/head.hpp"
#include "sheaf/objstore/manifest.hpp"
#include "sheaf/objstore/stored_extent.hpp"

namespace sheaf {

/// Moves a packed record and its blobs from offset 0 to `offset`. Returns the extent's bytes that are not pages.
Bytes LayDown(Record& record, std::span<PageBlob> blobs, std::uint64_t offset);

/// Extents end to end, as a partial file would have them.
struct Assembly {
  StoreImage image;
  std::vector<std::uint64_t> records;  ///< The offset of each extent's.
};

Assembly Assemble(const Head& head, std::uint64_t generation, std::span<const StoredExtent> extents);

}  // namespace sheaf

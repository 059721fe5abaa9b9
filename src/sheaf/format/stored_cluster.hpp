#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/bytes.hpp"

namespace sheaf {

class StoredDataset;

struct StoredPage {
  Span span;  ///< With its checksum, if it has one.
  /// Without it. Empty for the default values of a column that was added after the page's entries were written.
  mutable ByteView bytes;
  std::uint32_t elements = 0;
  std::uint64_t packedSize = 0;
  bool hasChecksum = false;
  const StoredDataset* dataset = nullptr;      ///< Null if it was never stored.
  mutable std::shared_ptr<const void> memory;  ///< If it is set, it holds the bytes.

  /// The packed bytes, in `scratch` if need be. Throws unless they are as many as its elements take.
  /// Only this shows that a page without a checksum is damaged, and so it fetches such a page again.
  ByteView Unzip(Buffer& scratch) const;
};

struct StoredColumn {
  bool suppressed = false;
  std::uint32_t compression = 0;
  std::vector<StoredPage> pages;
};

/// Some columns of a cluster. A column's place among them is its slot.
struct StoredCluster {
  std::uint64_t firstEntry = 0;
  std::uint64_t entries = 0;
  std::vector<StoredColumn> columns;
};

}  // namespace sheaf

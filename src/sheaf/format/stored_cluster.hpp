#pragma once

#include <cstdint>
#include <vector>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/bytes.hpp"

namespace sheaf {

struct StoredPage {
  Span span;  ///< With its checksum, if it has one.
  /// Without it. Empty for the default values of a column that was added after the page's entries were written.
  ByteView bytes;
  std::uint32_t elements = 0;
  std::uint64_t packedSize = 0;
  bool hasChecksum = false;

  /// The packed bytes, in `scratch` if need be. Throws unless they are as many as its elements take.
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

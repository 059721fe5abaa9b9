#pragma once

#include <cstdint>
#include <vector>

#include "sheaf/base/pages.hpp"
#include "sheaf/objstore/store.hpp"

namespace sheaf {

struct Mapping {
  bool hasObjectPerPage = false;  ///< Otherwise cluster, column and page give object, dkey and akey.
  bool coalesces = true;
  std::uint64_t spliceSize = 0;
  bool isPacked = false;  ///< Instead of all the above: a few blobs of equal size and one value, whatever the columns.
};

/// A blob of consecutive pages, and where it belongs in the file that the dataset is read as.
struct PageBlob {
  std::uint64_t offset = 0;
  Coordinates at;
  std::vector<std::uint32_t> valueSizes;

  std::uint64_t Size() const;
};

/// Cuts a cluster's sealed pages, which lie column by column, into blobs and values. A page that is stored once for
/// several places is in the first. The objects count from 0, and generation and writer are not set.
std::vector<PageBlob> MapCluster(const ClusterPages& cluster, const Mapping& mapping);

}  // namespace sheaf

#pragma once

#include <functional>
#include <vector>

#include "sheaf/base/byte_source.hpp"
#include "sheaf/format/catalog.hpp"

namespace sheaf {

/// Seals packed bytes, writes them into the file's tail, and says where they are.
using PageStore = std::function<Page(ByteView packed, std::uint32_t elements, std::uint32_t compression)>;

/// The page lists of a dataset with several variants, in the columns of their union. What a cluster lacks is pages of
/// zeros, one for each size. `written` holds the clusters, or is null where they cannot be read back; only the counter
/// of an array that has no sibling is read.
std::vector<ClusterPages> WidenClusters(const Catalog::Dataset& dataset, const PageStore& store,
                                        const ByteSource* written);

}  // namespace sheaf

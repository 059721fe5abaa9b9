#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sheaf/base/pages.hpp"

namespace sheaf::rootio {

/// Marks the offset of a page that has no place yet. The other bits number it.
constexpr std::uint64_t kUnplaced = std::uint64_t{1} << 63U;

/// Writes the page list of one cluster group after another, as RNTuple's specification lays it out. ROOT's serializer
/// would first need a descriptor, with maps of maps, and would need to know what comes before the group.
class PageListBuilder {
 public:
  explicit PageListBuilder(ByteView header);

  std::size_t Columns() const { return counts_.size() - 1; }
  /// `items` is about the number of columns and pages in all the clusters.
  void Begin(std::size_t clusters, std::uint64_t items);
  void Add(const ClusterPages& cluster);
  /// For each column its elements since Begin, and last the entries.
  const std::vector<std::uint64_t>& Counts() const { return counts_; }
  /// The envelope, valid until Begin. `before` starts with the Counts of all earlier groups together, and `places` has
  /// the offsets of the unplaced pages.
  ByteView Finish(std::span<const std::uint64_t> before, std::span<const std::uint64_t> places);

 private:
  std::uint64_t CountStandIn(const ClusterPages& cluster, std::size_t column) const;

  std::uint64_t headerChecksum_;
  std::vector<std::vector<std::uint32_t>> representations_;  ///< For each column that has others, all of them.
  std::vector<std::uint64_t> counts_;
  std::size_t clusters_ = 0;
  std::size_t added_ = 0;
  Bytes bytes_;
};

}  // namespace sheaf::rootio

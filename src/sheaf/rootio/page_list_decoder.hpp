#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sheaf/rootio/envelopes.hpp"

namespace sheaf::rootio {

/// Some columns of a cluster group's page list, as they are stored. It takes 16 bytes for each of these columns in
/// each cluster and for each of their pages, a tenth of what ROOT's descriptor does.
struct DecodedPageList {
  struct Cluster {
    std::uint64_t firstEntry = 0;
    std::uint64_t entries = 0;
  };
  /// One column in one cluster.
  struct Range {
    static constexpr std::int64_t kSuppressed = -1;
    static constexpr std::int64_t kUnlisted = -2;  ///< The cluster was written before the column was added.

    std::int64_t firstElement = kUnlisted;
    std::uint32_t compression = 0;
    std::uint32_t pagesEnd = 0;  ///< In `pages`. They start where those of the range before end.
  };
  struct ListedPage {
    std::uint64_t offset = 0;
    std::uint32_t size = 0;     ///< Without a checksum.
    std::int32_t elements = 0;  ///< Negative if a checksum follows the page.
  };

  std::span<const ListedPage> PagesOf(std::size_t range) const {
    const std::size_t first = range == 0 ? 0 : ranges[range - 1].pagesEnd;
    return std::span(pages).subspan(first, ranges[range].pagesEnd - first);
  }

  std::vector<Cluster> clusters;
  std::vector<Range> ranges;  ///< Cluster by cluster.
  std::vector<ListedPage> pages;
};

/// The fields, columns and cluster groups of a stored dataset, without its clusters.
std::shared_ptr<const ROOT::RNTupleDescriptor> DecodeOutline(const Anchor& anchor, ByteView header, ByteView footer);

/// Keeps only `columns`, which are physical and ascend. `stored` are the bytes that `link` leads to. They are
/// decompressed a block at a time, as ROOT's writer lists all clusters in one envelope.
DecodedPageList DecodePageList(ByteView stored, const EnvelopeLink& link, const ROOT::RNTupleDescriptor& outline,
                               std::span<const std::uint64_t> columns);

}  // namespace sheaf::rootio

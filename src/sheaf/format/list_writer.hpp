#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sheaf/base/group.hpp"
#include "sheaf/format/extent.hpp"
#include "sheaf/format/late_fields.hpp"
#include "sheaf/rootio/page_list.hpp"

namespace sheaf {

/// With fewer columns and pages than this, a page list is not worth a rank of its own.
constexpr std::uint64_t kLeastListItems = 16'000;

/// Cuts a sealed dataset's clusters into groups of about equal page lists: one for each rank, as far as their size
/// allows. Returns where each group ends.
std::vector<std::size_t> CutIntoGroups(const Catalog::Dataset& dataset, int ranks);

/// Where page lists go, and the pages that they add.
struct ListOutput {
  std::uint64_t offset = 0;       ///< Of the next, the same on all ranks.
  std::uint64_t alignment = 1;    ///< Of what one rank writes at a time.
  std::uint32_t compression = 0;  ///< The file's.
  std::uint64_t padding = 0;      ///< That this rank has written.
  /// Calls `emit` with a stager that stands at the start of the range.
  std::function<void(Span range, const std::function<void(Stager&)>& emit)> write;
  /// The clusters, as Widener reads them. Called only if they may be needed.
  std::function<const ByteSource*()> written;
};

/// A page, compressed and followed by its checksum.
Bytes SealPage(ByteView packed, std::uint32_t compression);

/// Writes a dataset's page lists in rounds. In each, a rank lists one group of clusters or none, and the groups follow
/// each other as the ranks do. Its memory is that of one group. Every call is collective, and fails on all ranks.
class ListWriter {
 public:
  /// `held` are the dataset's clusters whose pages this rank knows. Each is held by one rank.
  ListWriter(const Group& group, const Catalog::Dataset& dataset, std::span<const Record* const> held,
             ListOutput& output);
  ListWriter(const ListWriter&) = delete;
  ListWriter& operator=(const ListWriter&) = delete;
  ~ListWriter() = default;

  std::optional<rootio::ClusterGroup> WriteRound(std::span<const Record* const> clusters);

 private:
  /// Gives each blob an extent, and returns their aligned length.
  std::uint64_t LayOutBlobs();
  /// Writes and forgets the blobs, and returns their offsets.
  std::vector<std::uint64_t> WriteBlobs(Span range);

  Group group_;
  const Catalog::Dataset* dataset_;
  ListOutput* output_;
  std::optional<rootio::PageListBuilder> builder_;
  std::optional<Widener> widener_;
  std::vector<std::uint64_t> earlier_;  ///< The builder's counts, of all earlier rounds.
  std::vector<std::uint64_t> places_;   ///< Of the pages that the widener has made.
  std::deque<Bytes> blobs_;             ///< That wait for their place.
  std::deque<Extent> extents_;
  ClusterPages cluster_;
};

}  // namespace sheaf

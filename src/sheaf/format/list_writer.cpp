#include "sheaf/format/list_writer.hpp"

#include <algorithm>

#include "sheaf/base/checksum.hpp"
#include "sheaf/format/packed_pages.hpp"
#include "sheaf/rootio/compression.hpp"

namespace sheaf {
namespace {

/// This bounds a page list to about 5 MB, for those who write it and for those who read it.
constexpr std::uint64_t kMostListItems = 200'000;

/// A long list takes ten times as long to compress at ROOT's default level as to build, for little gain.
std::uint32_t ListCompression(std::uint32_t compression, std::size_t size) {
  constexpr std::uint32_t kLevels = 100;
  return compression % kLevels == 0 || size <= 64 * kKiB ? compression : (compression / kLevels * kLevels) + 1;
}

}  // namespace

std::vector<std::size_t> CutIntoGroups(const Catalog::Dataset& dataset, int ranks) {
  // Offsets that are made from a counter stay in memory until their group has its place.
  constexpr std::uint64_t kEntriesPerItem = 128;
  const bool makesOffsets = MayReadCounters(dataset);
  const auto weigh = [&](const Record& cluster) {
    return std::max<std::uint64_t>(cluster.listItems, dataset.united ? 2 * dataset.united->columns : 1) +
           (makesOffsets ? cluster.content.entries / kEntriesPerItem : 0);
  };
  std::uint64_t total = 0;
  for (const Record& cluster : dataset.clusters) total += weigh(cluster);
  const std::uint64_t groups = std::max({std::uint64_t{1}, RoundUp(total, kMostListItems) / kMostListItems,
                                         std::min<std::uint64_t>(ranks, total / kLeastListItems)});
  const std::uint64_t share = total / groups;

  std::vector<std::size_t> ends;
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i + 1 < dataset.clusters.size(); ++i) {
    const std::uint64_t before = std::exchange(sum, sum + weigh(dataset.clusters[i]));
    if (sum / share > before / share && sum / share < groups) ends.push_back(i + 1);
  }
  if (!dataset.clusters.empty()) ends.push_back(dataset.clusters.size());
  return ends;
}

Bytes SealPage(ByteView packed, std::uint32_t compression) {
  Bytes sealed = rootio::Zip(packed, compression);
  const std::size_t size = sealed.size();
  sealed.resize(size + kChecksumSize);
  sealed.shrink_to_fit();
  StoreLittleEndian(Checksum({sealed.data(), size}), &sealed[size]);
  return sealed;
}

ListWriter::ListWriter(const Group& group, const Catalog::Dataset& dataset, std::span<const Record* const> held,
                       ListOutput& output)
    : group_(group), dataset_(&dataset), output_(&output) {
  const PageStore store = [this](ByteView packed, std::uint32_t elements, std::uint32_t compression) -> Page {
    const std::uint64_t number = places_.size() + blobs_.size();
    const auto size = static_cast<std::uint32_t>(blobs_.emplace_back(SealPage(packed, compression)).size());
    return {.offset = rootio::kUnplaced + number, .size = size - std::uint32_t{kChecksumSize}, .elements = elements};
  };
  std::vector<std::uint64_t> differences;
  group_.Together([&] {
    earlier_.resize(builder_.emplace(dataset.schema.schema.header).Counts().size());
    if (!dataset.united) return;
    const ByteSource* written = MayReadCounters(dataset) ? output.written() : nullptr;
    differences = widener_.emplace(dataset, store, written).CompareArrays(held);
  });
  if (widener_ && !differences.empty()) widener_->SetDifferences(group_.Sums(std::move(differences)));
}

std::uint64_t ListWriter::LayOutBlobs() {
  const Geometry geometry{.maxKeySize = dataset_->maxKeySize};
  std::uint64_t length = 0;
  for (const Bytes& blob : blobs_) length += extents_.emplace_back(blob, geometry).Length();
  return length % output_->alignment == 0 ? length : RoundUp(length + kPaddingKeySize, output_->alignment);
}

std::vector<std::uint64_t> ListWriter::WriteBlobs(Span range) {
  std::vector<std::uint64_t> offsets;
  if (range.length == 0) return offsets;
  output_->write(range, [&](Stager& stager) {
    for (Extent& extent : extents_) {
      extent.MoveTo(stager.Offset());
      extent.Emit(stager);
      offsets.push_back(extent.BlobOffset());
    }
    const Span rest{.offset = stager.Offset(), .length = range.End() - stager.Offset()};
    if (rest.length == 0) return;
    stager.Append(EncodePaddingKey(rest));
    stager.FillWithZerosTo(rest.End());
    output_->padding += rest.length - kPaddingKeySize;
  });
  extents_.clear();
  blobs_.clear();
  return offsets;
}

std::optional<rootio::ClusterGroup> ListWriter::WriteRound(std::span<const Record* const> clusters) {
  rootio::PageListBuilder& builder = builder_.value();
  std::vector<std::uint64_t> counts;  // The builder's, and last the length of the pages that were made.
  group_.Together([&] {
    std::uint64_t items = 0;
    for (const Record* cluster : clusters) items += std::max<std::uint64_t>(cluster->listItems, builder.Columns());
    builder.Begin(clusters.size(), items);
    for (const Record* cluster : clusters) {
      Unpack(*cluster, cluster_);
      builder.Add(widener_ ? widener_->Widen(cluster->schemaHash, cluster_) : cluster_);
    }
    counts = builder.Counts();
    counts.push_back(LayOutBlobs());
  });
  std::vector<std::uint64_t> before = group_.SumsBefore(counts);
  const std::vector<std::uint64_t> totals = group_.Sums(counts);
  const Span pages{.offset = output_->offset + before.back(), .length = counts.back()};
  output_->offset += totals.back();
  for (std::size_t i = 0; i < earlier_.size(); ++i) before[i] += std::exchange(earlier_[i], earlier_[i] + totals[i]);

  std::optional<rootio::ClusterGroup> listed;
  Span list;
  group_.Together([&] {
    if (clusters.empty()) return;
    std::ranges::copy(WriteBlobs(pages), std::back_inserter(places_));
    const ByteView envelope = builder.Finish(before, places_);
    blobs_.push_back(rootio::Zip(envelope, ListCompression(output_->compression, envelope.size())));
    listed = {.entries = counts[builder.Columns()],
              .clusters = clusters.size(),
              .pageList = {.stored = {.offset = 0, .length = blobs_.back().size()}, .size = envelope.size()}};
    list.length = LayOutBlobs();
  });
  list.offset = output_->offset + group_.SumsBefore({list.length}).front();
  output_->offset += group_.Sum(list.length);
  group_.Together([&] {
    if (listed) listed->pageList.stored.offset = WriteBlobs(list).front();
  });
  return listed;
}

}  // namespace sheaf

#include "sheaf/write/cluster_stream.hpp"

#include <utility>

#include "sheaf/base/clock.hpp"

namespace sheaf {

ClusterStream::ClusterStream(Record identity, const StreamSettings& settings, Place place)
    : identity_(std::move(identity)), settings_(settings), place_(std::move(place)), sealer_(settings.sealing) {}

void ClusterStream::EndPage(std::uint32_t column, std::uint32_t elements) {
  {
    const ScopedTimer timer(sealSeconds_);
    sealer_.EndPage(column, elements);
  }
  NotePage(column);
}

void ClusterStream::AddCompressedPage(std::uint32_t column, std::uint32_t elements, ByteView bytes,
                                      std::size_t packedSize) {
  {
    const ScopedTimer timer(sealSeconds_);
    sealer_.AddCompressedPage(column, elements, bytes, packedSize);
  }
  NotePage(column);
}

void ClusterStream::NotePage(std::uint32_t column) {
  SealedCluster& cluster = sealer_.Cluster();
  std::vector<Page>& pages = cluster.content.columns[column].pages;
  const ByteView blob = cluster.blobs[pages.back().offset];
  open_.pagesDigest += PageDigest(column, pages.size() - 1, blob);
  if (!settings_.placesEachPage) return;

  Extent extent(blob, settings_.geometry);
  place_(extent);
  pages.back().offset = extent.BlobOffset();
  open_.keys.insert(open_.keys.end(), extent.Keys().begin(), extent.Keys().end());
  open_.paddingBytes += extent.Padding();
  sealer_.DropBlobs();
}

void ClusterStream::SuppressColumn(std::uint32_t column) {
  sealer_.Cluster().content.columns.at(column).suppressed = true;
}

std::uint64_t ClusterStream::EndCluster(std::uint64_t entries, const TypeSet& streamedTypes) {
  const SealedCluster& cluster = sealer_.Cluster();
  const std::uint64_t storedBytes = cluster.storedBytes;
  Record record = identity_;
  record.keys = std::move(open_.keys);
  record.pagesDigest = open_.pagesDigest;
  record.paddingBytes = open_.paddingBytes;
  record.payloadBytes = storedBytes;
  record.uncompressedBytes = cluster.uncompressedBytes;
  record.content = cluster.content;
  record.content.entries = entries;
  // Every cluster carries the classes that its streamer fields need, so none depends on another surviving a crash.
  record.attachment = EncodeTypesAttachment(streamedTypes);

  Extent extent(std::move(record), cluster.blobs, settings_.geometry);
  place_(extent);
  ++identity_.sequence;
  open_ = {};
  sealer_.Clear();
  return storedBytes;
}

}  // namespace sheaf

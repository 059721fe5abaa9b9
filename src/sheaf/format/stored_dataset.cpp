#include "sheaf/format/stored_dataset.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/healing.hpp"
#include "sheaf/format/seals.hpp"
#include "sheaf/rootio/compression.hpp"

namespace sheaf {

ByteView StoredPage::Unzip(Buffer& scratch) const {
  if (span.length == 0 || bytes.size() == packedSize) return bytes;
  rootio::CheckUnzippedSize(bytes, packedSize);
  const std::span<char> memory = scratch.Reserve(packedSize);
  rootio::Unzip(bytes, memory);
  return {memory.data(), memory.size()};
}

StoredDataset::StoredDataset(const Container& container, const Key& anchor) : source_(&container.Source()) {
  const rootio::Anchor decoded = rootio::DecodeAnchor(container.ReadPayload(anchor));
  maxKeySize_ = decoded.maxKeySize;
  descriptor_ = rootio::LoadDescriptor(decoded, [&](const rootio::EnvelopeLink& link) {
    envelopes_.push_back(link.stored);
    return ReadEnvelope(*source_, link, maxKeySize_);
  });
  for (const auto& cluster : descriptor_->GetClusterIterable()) {
    clusters_.push_back(
        {.id = cluster.GetId(), .firstEntry = cluster.GetFirstEntryIndex(), .entries = cluster.GetNEntries()});
  }
  std::ranges::sort(clusters_, {}, &Cluster::firstEntry);

  std::uint64_t next = 0;
  for (const Cluster& cluster : clusters_) {
    if (cluster.firstEntry != next) throw Error(Format("no cluster starts at entry {}", next));
    next += cluster.entries;
  }
  if (next != Entries()) throw Error(Format("its clusters hold {} of its {} entries", next, Entries()));

  // ROOT finds the cluster of an entry through these.
  next = 0;
  for (std::uint64_t id = 0; id < descriptor_->GetNClusterGroups(); ++id) {
    const auto& group = descriptor_->GetClusterGroupDescriptor(id);
    bool fits = true;
    std::uint64_t entries = 0;
    for (const std::uint64_t member : group.GetClusterIds()) {
      const auto& cluster = descriptor_->GetClusterDescriptor(member);
      fits &= cluster.GetFirstEntryIndex() == next + entries;
      entries += cluster.GetNEntries();
    }
    if (!fits || entries != group.GetEntrySpan() || (entries > 0 && group.GetMinEntry() != next)) {
      throw Error(Format("cluster group {} does not have the entries of its clusters", id));
    }
    next += entries;
  }
}

std::uint64_t StoredDataset::Entries() const { return descriptor_->GetNEntries(); }

std::uint64_t StoredDataset::SchemaHash() const { return descriptor_->GetOnDiskHeaderXxHash3(); }

std::uint64_t StoredDataset::CountColumns() const { return descriptor_->GetNPhysicalColumns(); }

StoredColumn StoredDataset::Locate(const Cluster& cluster, std::uint64_t column) const {
  const auto& description = descriptor_->GetClusterDescriptor(cluster.id);
  StoredColumn stored;
  if (!description.ContainsColumn(column)) return stored;
  stored.suppressed = description.GetColumnRange(column).IsSuppressed();
  if (stored.suppressed) return stored;

  stored.compression = description.GetColumnRange(column).GetCompressionSettings().value_or(0);
  const std::uint64_t bits = descriptor_->GetColumnDescriptor(column).GetBitsOnStorage();
  for (const auto& info : description.GetPageRange(column).GetPageInfos()) {
    StoredPage& page = stored.pages.emplace_back();
    page.elements = info.GetNElements();
    page.packedSize = ((page.elements * bits) + 7) / 8;
    const ROOT::RNTupleLocator& locator = info.GetLocator();
    if (locator.GetType() == ROOT::RNTupleLocator::kTypePageZero) continue;
    if (locator.GetType() != ROOT::RNTupleLocator::kTypeFile) throw Error("a page is not stored in this file");
    if (locator.GetNBytesOnStorage() == 0 && page.elements > 0) throw Error("a page has values and no bytes");
    page.hasChecksum = info.HasChecksum();
    page.span = {.offset = locator.GetPosition<std::uint64_t>(),
                 .length = locator.GetNBytesOnStorage() + (page.hasChecksum ? kChecksumSize : 0)};
  }
  return stored;
}

std::vector<StoredColumn> StoredDataset::Load(const Cluster& cluster, std::span<const std::uint64_t> columns) {
  std::vector<StoredColumn> loaded;
  loaded.reserve(columns.size());
  std::vector<Span> spans;
  for (const std::uint64_t column : columns) {
    for (const StoredPage& page : loaded.emplace_back(Locate(cluster, column)).pages) spans.push_back(page.span);
  }

  for (int reading = 1;; ++reading) {
    const std::vector<ByteView> blobs = reader_.Read(*source_, spans, maxKeySize_);
    auto blob = blobs.begin();
    bool isSound = true;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      for (StoredPage& page : loaded[i].pages) {
        page.bytes = *blob++;
        if (!page.hasChecksum) continue;
        if (!HasValidChecksum(page.bytes)) {
          isSound = false;
          if (source_->Distrust(page.span) && reading < kMostReadings) continue;
          const auto field = descriptor_->GetColumnDescriptor(columns[i]).GetFieldId();
          throw Error(Format("the checksum of the page at offset {} is wrong (field '{}', entries {} to {})",
                             page.span.offset, descriptor_->GetQualifiedFieldName(field), cluster.firstEntry,
                             cluster.firstEntry + cluster.entries - 1));
        }
        page.bytes.remove_suffix(kChecksumSize);
      }
    }
    if (isSound) return loaded;
  }
}

}  // namespace sheaf

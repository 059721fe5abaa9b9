#include "sheaf/format/stored_dataset.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <numeric>

#include "sheaf/base/format.hpp"
#include "sheaf/format/healing.hpp"
#include "sheaf/format/seals.hpp"

namespace sheaf {

StoredDataset::StoredDataset(const Container& container, const Key& anchor)
    : source_(&container.Source()), anchor_(rootio::DecodeAnchor(container.ReadPayload(anchor))) {
  const Bytes header = ReadEnvelope(*source_, anchor_.header, MaxKeySize());
  descriptor_ = rootio::DecodeOutline(anchor_, header, ReadEnvelope(*source_, anchor_.footer, MaxKeySize()));

  std::uint64_t next = 0;
  for (std::uint64_t id = 0; id < descriptor_->GetNClusterGroups(); ++id) {
    const auto& group = descriptor_->GetClusterGroupDescriptor(id);
    const std::uint64_t entries = group.GetEntrySpan();
    if ((entries > 0 && group.GetMinEntry() != next) || next + entries < next) {
      throw Error(Format("no cluster starts at entry {}", next));
    }
    const ROOT::RNTupleLocator locator = group.GetPageListLocator();
    const Span stored{.offset = locator.GetPosition<std::uint64_t>(), .length = locator.GetNBytesOnStorage()};
    groups_.push_back({.firstEntry = next,
                       .entries = entries,
                       .firstCluster = CountClusters(),
                       .clusters = group.GetNClusters(),
                       .pageList = {.stored = stored, .size = group.GetPageListLength()}});
    next += entries;
  }
  if (next != Entries()) throw Error(Format("its clusters hold {} of its {} entries", next, Entries()));
}

std::uint64_t StoredDataset::Entries() const { return descriptor_->GetNEntries(); }

std::uint64_t StoredDataset::CountClusters() const {
  return groups_.empty() ? 0 : groups_.back().firstCluster + groups_.back().clusters;
}

std::vector<std::uint64_t> StoredDataset::AllColumns() const {
  std::vector<std::uint64_t> columns(descriptor_->GetNPhysicalColumns());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

std::uint64_t StoredDataset::SchemaHash() const { return descriptor_->GetOnDiskHeaderXxHash3(); }

std::vector<Span> StoredDataset::Envelopes() const {
  std::vector<Span> envelopes{anchor_.header.stored, anchor_.footer.stored};
  for (const ClusterGroup& group : groups_) envelopes.push_back(group.pageList.stored);
  return envelopes;
}

std::shared_ptr<const rootio::DecodedPageList> StoredDataset::LoadPageList(
    std::size_t group, const std::vector<std::uint64_t>& columns) const {
  return pageLists_.Get({group, columns}, [&] {
    const ClusterGroup& summary = groups_.at(group);
    const Span place = summary.pageList.stored;
    source_->Require({.offset = 0, .length = place.length});
    auto list = Insist(*source_, place, [&] {
      Bytes stored(place.length, '\0');
      ReadBlob(*source_, place.offset, MaxKeySize(), stored);
      return rootio::DecodePageList(stored, summary.pageList, *descriptor_, columns);
    });
    std::uint64_t next = summary.firstEntry;
    for (const auto& cluster : list.clusters) {
      if (cluster.firstEntry != next) throw Error(Format("no cluster starts at entry {}", next));
      if (cluster.entries == 0 || next + cluster.entries < next) {
        throw Error(Format("the cluster that starts at entry {} cannot have {} entries", next, cluster.entries));
      }
      next += cluster.entries;
    }
    // ROOT finds the cluster of an entry through the footer's numbers.
    if (list.clusters.size() != summary.clusters || next != summary.firstEntry + summary.entries) {
      throw Error(Format("cluster group {} does not have the entries of its clusters", group));
    }
    return list;
  });
}

}  // namespace sheaf

#include "sheaf/format/cluster_walk.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>
#include <cstdlib>
#include <map>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

constexpr std::uint64_t kZeroPageSize = 64 * kKiB;

std::uint64_t ValuesPerEntry(const ROOT::RNTupleDescriptor& schema, std::uint64_t field) {
  std::uint64_t values = 1;
  for (; field != schema.GetFieldZeroId(); field = schema.GetFieldDescriptor(field).GetParentId()) {
    values *= std::max<std::uint64_t>(schema.GetFieldDescriptor(field).GetNRepetitions(), 1);
  }
  return values;
}

std::uint64_t PackedSizeOf(std::uint64_t elements, std::uint64_t bits) { return ((elements * bits) + 7) / 8; }

void PrependZeros(std::uint64_t elements, std::uint64_t bits, std::vector<StoredPage>& pages) {
  const std::uint64_t most = kZeroPageSize / std::max<std::uint64_t>(PackedSizeOf(1, bits), 1);
  std::vector<StoredPage> zeros;
  zeros.reserve((elements / most) + 1);  // Fails at once for an absurd count.
  for (; elements > 0; elements -= zeros.back().elements) {
    StoredPage& page = zeros.emplace_back();
    page.elements = std::min(elements, most);
    page.packedSize = PackedSizeOf(page.elements, bits);
  }
  pages.insert(pages.begin(), zeros.begin(), zeros.end());
}

}  // namespace

ClusterWalk::ClusterWalk(const StoredDataset& dataset, const std::vector<std::uint64_t>& columns)
    : dataset_(&dataset), ascending_(columns), values_(columns.size(), 0) {
  std::ranges::sort(ascending_);
  const ROOT::RNTupleDescriptor& schema = dataset.Descriptor();
  std::map<std::uint64_t, std::size_t> counters;
  for (const std::uint64_t id : columns) {
    const ROOT::RColumnDescriptor& column = schema.GetColumnDescriptor(id);
    const std::uint64_t first =
        schema.GetFieldDescriptor(column.GetFieldId()).GetLogicalColumnIds().at(column.GetIndex());
    // A representation that was added to a field lacks no values, unless the field came late too.
    const bool isDeferred = column.IsDeferredColumn() && schema.GetColumnDescriptor(first).IsDeferredColumn();
    columns_.push_back(
        {.id = id,
         .listed = static_cast<std::size_t>(std::ranges::lower_bound(ascending_, id) - ascending_.begin()),
         .counter = counters.try_emplace(first, columns_.size()).first->second,
         .bits = column.GetBitsOnStorage(),
         .deferredPerEntry = isDeferred ? ValuesPerEntry(schema, column.GetFieldId()) : 0,
         .startsSuppressed = column.IsSuppressedDeferredColumn()});
  }
}

void ClusterWalk::Open(std::size_t group) {
  if (list_ && group == group_) return;
  list_.reset();
  list_ = dataset_->LoadPageList(group, ascending_);
  group_ = group;
}

std::size_t ClusterWalk::OpenCluster(std::uint64_t cluster) {
  const auto& groups = dataset_->Groups();
  Open(std::ranges::upper_bound(groups, cluster, {}, &StoredDataset::ClusterGroup::firstCluster) - groups.begin() - 1);
  return cluster - groups[group_].firstCluster;
}

std::uint64_t ClusterWalk::FindCluster(std::uint64_t entry) {
  const auto& groups = dataset_->Groups();
  const auto endOf = [](const StoredDataset::ClusterGroup& group) { return group.firstEntry + group.entries; };
  const auto group = std::ranges::upper_bound(groups, entry, {}, endOf);
  if (group == groups.end()) return dataset_->CountClusters();
  if (entry == group->firstEntry) return group->firstCluster;
  Open(group - groups.begin());
  const auto found =
      std::ranges::lower_bound(list_->clusters, entry, {}, &rootio::DecodedPageList::Cluster::firstEntry);
  return group->firstCluster + (found - list_->clusters.begin());
}

std::uint64_t ClusterWalk::FirstEntryOf(std::uint64_t cluster) {
  if (cluster == dataset_->CountClusters()) return dataset_->Entries();
  const std::size_t index = OpenCluster(cluster);
  return list_->clusters[index].firstEntry;
}

StoredCluster ClusterWalk::Locate(std::uint64_t cluster) {
  const std::size_t index = OpenCluster(cluster);
  StoredCluster located{.firstEntry = list_->clusters[index].firstEntry, .entries = list_->clusters[index].entries};
  located.columns.reserve(columns_.size());
  if (cluster != next_) std::ranges::fill(values_, std::nullopt);
  // ROOT finds a value's cluster by its number in the whole column.
  std::vector<std::optional<std::uint64_t>> after = values_;
  for (std::size_t slot = 0; slot < columns_.size(); ++slot) {
    const Span values = AddColumn((index * columns_.size()) + columns_[slot].listed, located);
    if (values.length == 0) continue;
    if (const std::uint64_t before = values_[columns_[slot].counter].value_or(values.offset); before != values.offset) {
      Refuse(located, slot, Format("starts with value {}, after {} values", values.offset, before));
    }
    after[columns_[slot].counter] = values.End();
  }
  values_ = std::move(after);
  next_ = cluster + 1;
  return located;
}

Span ClusterWalk::AddColumn(std::size_t range, StoredCluster& cluster) const {
  using Range = rootio::DecodedPageList::Range;
  const std::size_t slot = cluster.columns.size();
  const Column& column = columns_[slot];
  const Range& listed = list_->ranges[range];
  const bool isListed = listed.firstElement != Range::kUnlisted;
  if (!isListed && dataset_->Descriptor().GetHeaderExtension() == nullptr) Refuse(cluster, slot, "lacks a column");
  StoredColumn& stored = cluster.columns.emplace_back();
  stored.suppressed = isListed ? listed.firstElement == Range::kSuppressed : column.startsSuppressed;
  if (stored.suppressed) return {};

  stored.compression = listed.compression;
  stored.pages.reserve(list_->PagesOf(range).size());
  Span values{.offset = static_cast<std::uint64_t>(listed.firstElement), .length = 0};
  for (const rootio::DecodedPageList::ListedPage& info : list_->PagesOf(range)) {
    StoredPage& page = stored.pages.emplace_back();
    page.dataset = dataset_;
    page.hasChecksum = info.elements < 0;
    page.elements = std::abs(std::int64_t{info.elements});
    page.packedSize = PackedSizeOf(page.elements, column.bits);
    page.span = {.offset = info.offset, .length = info.size + (page.hasChecksum ? kChecksumSize : 0)};
    values.length += page.elements;
  }
  if (column.deferredPerEntry == 0) return values;

  std::uint64_t needed = 0;
  if (__builtin_mul_overflow(cluster.entries, column.deferredPerEntry, &needed)) Refuse(cluster, slot, "is too long");
  if (values.length > needed) Refuse(cluster, slot, "has too many values");
  PrependZeros(needed - values.length, column.bits, stored.pages);
  return {.offset = cluster.firstEntry * column.deferredPerEntry, .length = needed};
}

std::string ClusterWalk::FieldOf(std::size_t slot) const {
  const ROOT::RNTupleDescriptor& schema = dataset_->Descriptor();
  return schema.GetQualifiedFieldName(schema.GetColumnDescriptor(columns_[slot].id).GetFieldId());
}

void ClusterWalk::Refuse(const StoredCluster& cluster, std::size_t slot, const std::string& fault) const {
  throw Error(Format("field '{}' {} in the cluster that starts at entry {}", FieldOf(slot), fault, cluster.firstEntry));
}

}  // namespace sheaf

#include "sheaf/format/shared_lists.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

namespace sheaf {
namespace {

/// A cluster that this rank holds.
struct Seat {
  std::uint32_t group = 0;
  std::uint32_t position = 0;  ///< In the group.
  const Record* cluster = nullptr;
};

/// One rank's part in the page lists of one dataset.
class SharedDataset {
 public:
  explicit SharedDataset(const Group& group) : group_(group) {}

  /// On rank 0: appends what all ranks must know, and to each of `seats` what that rank must.
  static void Plan(const Catalog::Dataset& dataset, Encoder& common, std::vector<Encoder>& seats) {
    const std::vector<std::size_t> ends = CutIntoGroups(dataset, static_cast<int>(seats.size()));
    common.U64(ends.size()).U64(dataset.maxKeySize).Blob(dataset.schema.schema.header);
    common.U64(dataset.united ? dataset.variants.size() : 0);
    if (dataset.united) {
      for (const Catalog::Variant& variant : dataset.variants) common.U64(variant.hash).Blob(variant.schema.header);
    }
    for (std::size_t group = 0, first = 0; group < ends.size(); first = ends[group++]) {
      for (std::size_t i = first; i < ends[group]; ++i) {
        seats.at(dataset.clusters[i].holder).U8(1).U32(group).U32(i - first).U64(dataset.clusters[i].offset);
      }
    }
    for (Encoder& list : seats) list.U8(0);
  }

  void Learn(Decoder& common, Decoder& seats, const std::unordered_map<std::uint64_t, const Record*>& held) {
    groups_ = common.U64();
    dataset_.maxKeySize = common.U64();
    dataset_.schema.schema.header = common.Blob();
    std::vector<rootio::OwnedHeader> headers;
    for (std::uint64_t count = common.U64(); count > 0; --count) {
      dataset_.variants.emplace_back().hash = common.U64();
      headers.push_back({.header = common.Blob(), .owner = {}});
    }
    if (!headers.empty()) dataset_.united = rootio::UniteSchemas(headers);
    while (seats.U8() != 0) {
      seats_.push_back({.group = seats.U32(), .position = seats.U32(), .cluster = held.at(seats.U64())});
      held_.push_back(seats_.back().cluster);
    }
  }

  /// Collective. Returns all groups on rank 0.
  std::vector<rootio::ClusterGroup> Write(ListOutput& output) {
    if (groups_ == 0) return {};
    ListWriter writer(group_, dataset_, held_, output);
    Encoder written;
    for (std::uint64_t first = 0; first < groups_; first += group_.Size()) {
      const std::map<std::uint32_t, Record> records = Trade(first);
      std::vector<const Record*> clusters;
      for (const Record& record : std::views::values(records)) clusters.push_back(&record);
      const auto listed = writer.WriteRound(clusters);
      if (!listed) continue;
      written.U64(first + group_.Rank() - FirstWriter(first)).U64(listed->entries).U64(listed->clusters);
      written.U64(listed->pageList.stored.offset).U64(listed->pageList.stored.length).U64(listed->pageList.size);
    }
    std::vector<rootio::ClusterGroup> all(group_.IsRoot() ? groups_ : 0);
    group_.Gather(written.View(), [&](ByteView bytes) {
      for (Decoder in(bytes); !in.AtEnd();) {
        rootio::ClusterGroup& listed = all[in.U64()];
        listed = {.entries = in.U64(),
                  .clusters = in.U64(),
                  .pageList = {.stored = {.offset = in.U64(), .length = in.U64()}, .size = in.U64()}};
      }
    });
    return all;
  }

 private:
  /// Of the round that starts with the group `first`. Rank 0 is the first to be spared.
  std::uint64_t FirstWriter(std::uint64_t first) const {
    return group_.Size() - std::min<std::uint64_t>(group_.Size(), groups_ - first);
  }

  /// Collective. Hands out this rank's clusters of a round, and returns those that it lists, by their position.
  std::map<std::uint32_t, Record> Trade(std::uint64_t first) {
    std::map<int, Bytes> parcels;
    group_.Together([&] {
      for (; traded_ < seats_.size() && seats_[traded_].group < first + group_.Size(); ++traded_) {
        const auto& [group, position, cluster] = seats_[traded_];
        Encoder out;
        out.U32(position).U64(cluster->offset).U64(cluster->schemaHash).U64(cluster->listItems);
        out.U64(cluster->content.entries).U32(cluster->content.compression).Blob(cluster->packed);
        parcels[static_cast<int>(FirstWriter(first) + group - first)] += out.View();
      }
    });
    parcels = group_.Exchange(std::move(parcels));
    std::map<std::uint32_t, Record> records;
    group_.Together([&] {
      for (const Bytes& parcel : std::views::values(parcels)) {
        for (Decoder in(parcel); !in.AtEnd();) {
          Record& record = records[in.U32()];
          for (std::uint64_t* number :
               {&record.offset, &record.schemaHash, &record.listItems, &record.content.entries}) {
            *number = in.U64();
          }
          record.content.compression = in.U32();
          record.packed = in.Blob();
        }
      }
    });
    return records;
  }

  Group group_;
  Catalog::Dataset dataset_;  ///< Only what a ListWriter needs.
  std::uint64_t groups_ = 0;
  std::vector<Seat> seats_;  ///< By group.
  std::vector<const Record*> held_;
  std::size_t traded_ = 0;
};

}  // namespace

bool IsWorthSharing(const Group& group, std::span<const Record> records) {
  if (group.Size() == 1) return false;
  constexpr std::uint64_t kEnough = 2 * kLeastListItems;
  std::uint64_t items = 0;
  for (const Record& record : records) items += record.holder == 0 ? record.listItems : kEnough;
  return group.Sum(items) >= kEnough;
}

void WriteListsTogether(const Group& group, Catalog& catalog, std::span<const Record> held, ListOutput& output) {
  std::unordered_map<std::uint64_t, const Record*> byOffset;
  std::vector<Bytes> seats;
  Encoder plan;
  group.Together([&] {
    for (const Record& record : held) byOffset.emplace(record.offset, &record);
    if (!group.IsRoot()) return;
    std::vector<Encoder> lists(group.Size());
    plan.U64(output.offset).U64(output.alignment).U32(output.compression);
    for (const auto& [index, dataset] : catalog.Datasets()) {
      SharedDataset::Plan(dataset, plan.U32(index), lists);
      for (const Record& cluster : dataset.clusters) {
        if (cluster.holder == 0) byOffset.emplace(cluster.offset, &cluster);
      }
    }
    for (Encoder& list : lists) seats.push_back(list.Take());
  });
  const Bytes commonBytes = group.Broadcast(plan.Take());
  const Bytes ownBytes = group.Scatter(std::move(seats));

  Decoder common(commonBytes);
  Decoder own(ownBytes);
  output.offset = common.U64();
  output.alignment = common.U64();
  output.compression = common.U32();
  while (!common.AtEnd()) {
    const std::uint32_t index = common.U32();
    SharedDataset dataset(group);
    group.Together([&] { dataset.Learn(common, own, byOffset); });
    std::vector<rootio::ClusterGroup> groups = dataset.Write(output);
    const std::uint64_t padding = group.Sum(std::exchange(output.padding, 0));
    if (group.IsRoot()) catalog.SetListed(index, std::move(groups), output.offset, padding);
  }
}

}  // namespace sheaf

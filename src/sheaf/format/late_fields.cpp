#include "sheaf/format/late_fields.hpp"

#include <algorithm>
#include <map>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/container.hpp"
#include "sheaf/rootio/compression.hpp"

namespace sheaf {
namespace {

std::uint64_t CountValues(const ClusterPages& cluster, const rootio::Tally& tally) {
  if (tally.columns.empty()) return cluster.entries;
  std::uint64_t elements = 0;
  for (const std::uint32_t column : tally.columns) {
    for (const Page& page : cluster.columns.at(column).pages) elements += page.elements;
  }
  return elements / tally.repetitions;
}

class Widener {
 public:
  Widener(const Catalog::Dataset& dataset, const PageStore& store, const ByteSource* written)
      : dataset_(&dataset),
        united_(&dataset.united.value()),
        variants_(dataset.IndexVariants()),
        store_(&store),
        written_(written) {}

  ClusterPages Widen(const Record& record) {
    const ClusterPages& own = record.content;
    const rootio::UnionMember& member = MemberOf(record);
    if (own.columns.size() != member.columns.size()) {
      throw Error(Format("a cluster has {} columns and its schema {}", own.columns.size(), member.columns.size()));
    }
    ClusterPages wide{.entries = own.entries, .compression = own.compression, .columns = {}};
    wide.columns.resize(united_->columns);
    for (std::size_t column = 0; column < own.columns.size(); ++column) {
      wide.columns[member.columns[column]] = own.columns[column];
    }
    for (const rootio::LateField& late : member.late) {
      std::vector<Page> offsets;
      if (const auto items = late.counted ? FindOffsets(own, member, late, offsets) : std::nullopt) {
        wide.columns[late.blanks.front().column].pages = std::move(offsets);
        FillBlanks(wide, late.counted->items, *items);
      } else {
        FillBlanks(wide, late.blanks, CountValues(own, late.values));
      }
    }
    return wide;
  }

 private:
  const rootio::UnionMember& MemberOf(const Record& cluster) const {
    return united_->members.at(variants_.at(cluster.schemaHash));
  }

  void FillBlanks(ClusterPages& wide, std::span<const rootio::Blank> blanks, std::uint64_t values) {
    constexpr std::uint64_t kPageElements = 64 * kKiB;
    for (const rootio::Blank& blank : blanks) {
      ColumnPages& column = wide.columns[blank.column];
      column.suppressed = blank.isSuppressed;
      for (std::uint64_t left = blank.isSuppressed ? 0 : values * blank.repetitions; left > 0;) {
        const std::uint64_t elements = std::min(left, kPageElements);
        const std::uint64_t size = ((elements * blank.bits) + 7) / 8;
        const auto [zeros, isNew] = zeros_.try_emplace({size, wide.compression});
        if (isNew) zeros->second = (*store_)(Bytes(size, '\0'), elements, wide.compression);
        column.pages.emplace_back(zeros->second).elements = elements;
        left -= elements;
      }
    }
  }

  /// Whether two arrays have as many items as each other wherever both are. A name may suggest a counter by chance.
  bool AreSiblings(const std::string& one, const std::string& other) {
    const auto [known, isNew] = siblings_.try_emplace({one, other});
    if (!isNew) return known->second;
    return known->second = std::ranges::all_of(dataset_->clusters, [&](const Record& cluster) {
             const auto& arrays = MemberOf(cluster).arrays;
             return !arrays.contains(one) || !arrays.contains(other) ||
                    CountValues(cluster.content, arrays.at(one).items) ==
                        CountValues(cluster.content, arrays.at(other).items);
           });
  }

  /// Returns the number of items, or nothing if the array stays empty.
  std::optional<std::uint64_t> FindOffsets(const ClusterPages& own, const rootio::UnionMember& member,
                                           const rootio::LateField& late, std::vector<Page>& offsets) {
    const rootio::LateField::Counted& counted = late.counted.value();
    bool hasOthers = false;
    for (const auto& [name, array] : member.arrays) {
      if (array.counter != counted.counter || array.encoding != counted.encoding) continue;
      hasOthers = true;
      if (!AreSiblings(late.name, name)) continue;
      offsets = own.columns.at(array.offsets).pages;
      return CountValues(own, array.items);
    }
    if (hasOthers || written_ == nullptr) return std::nullopt;

    std::uint64_t items = 0;
    for (const Page& page : own.columns.at(counted.counterColumn).pages) {
      Bytes sealed(page.size + kChecksumSize, '\0');
      ReadBlob(*written_, page.offset, dataset_->maxKeySize, sealed);
      try {
        if (!HasValidChecksum(sealed)) throw Error("a page of its counter is damaged");
        const Bytes counts =
            rootio::Unzip(ByteView(sealed).substr(0, page.size), page.elements * counted.counterBits / 8);
        offsets.push_back((*store_)(counted.makeOffsets(counts, page.elements, items), page.elements, own.compression));
      } catch (const IoError&) {
        throw;
      } catch (const Error& error) {
        throw Error(Format("cannot give '{}' the lengths in '{}': {}", late.name, counted.counter, error.what()));
      }
    }
    return items;
  }

  const Catalog::Dataset* dataset_;
  const rootio::SchemaUnion* united_;
  std::map<std::uint64_t, std::size_t> variants_;
  const PageStore* store_;
  const ByteSource* written_;
  std::map<std::pair<std::uint64_t, std::uint32_t>, Page> zeros_;  ///< By size and compression.
  std::map<std::pair<std::string, std::string>, bool> siblings_;
};

}  // namespace

std::vector<ClusterPages> WidenClusters(const Catalog::Dataset& dataset, const PageStore& store,
                                        const ByteSource* written) {
  Widener widener(dataset, store, written);
  std::vector<ClusterPages> clusters;
  clusters.reserve(dataset.clusters.size());
  for (const Record& record : dataset.clusters) clusters.push_back(widener.Widen(record));
  return clusters;
}

}  // namespace sheaf

#include "sheaf/format/late_fields.hpp"

#include <algorithm>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/container.hpp"
#include "sheaf/format/packed_pages.hpp"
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

bool MayLend(const rootio::CountedArray& array, const rootio::LateField& late) {
  return late.counted && array.counter == late.counted->counter && array.encoding == late.counted->encoding;
}

}  // namespace

bool MayReadCounters(const Catalog::Dataset& dataset) {
  return dataset.united && std::ranges::any_of(dataset.united->members, [](const rootio::UnionMember& member) {
           return std::ranges::any_of(member.late, [&](const rootio::LateField& late) {
             const auto lends = [&](const auto& named) { return MayLend(named.second, late); };
             return late.counted && std::ranges::none_of(member.arrays, lends);
           });
         });
}

Widener::Widener(const Catalog::Dataset& dataset, PageStore store, const ByteSource* written)
    : dataset_(&dataset),
      united_(&dataset.united.value()),
      variants_(dataset.IndexVariants()),
      store_(std::move(store)),
      written_(written) {
  wide_.columns.resize(united_->columns);
  for (const rootio::UnionMember& member : united_->members) {
    for (const rootio::LateField& late : member.late) {
      if (!late.counted) continue;
      for (const auto& [name, array] : member.arrays) {
        if (MayLend(array, late)) pairs_.try_emplace({late.name, name}, pairs_.size());
      }
    }
  }
}

const rootio::UnionMember& Widener::MemberOf(std::uint64_t schemaHash, const ClusterPages& own) const {
  const rootio::UnionMember& member = united_->members.at(variants_.at(schemaHash));
  if (own.columns.size() == member.columns.size()) return member;
  throw Error(Format("a cluster has {} columns and its schema {}", own.columns.size(), member.columns.size()));
}

std::vector<std::uint64_t> Widener::CompareArrays(std::span<const Record* const> clusters) const {
  struct Pair {
    std::size_t index;
    const rootio::Tally* one;
    const rootio::Tally* other;
  };
  std::vector<std::uint64_t> differences(pairs_.size());
  if (pairs_.empty()) return differences;
  std::map<std::uint64_t, std::vector<Pair>> present;  // In each variant.
  ClusterPages own;
  for (const Record* cluster : clusters) {
    Unpack(*cluster, own);
    const auto& arrays = MemberOf(cluster->schemaHash, own).arrays;
    const auto [known, isNew] = present.try_emplace(cluster->schemaHash);
    for (auto pair = pairs_.begin(); isNew && pair != pairs_.end(); ++pair) {
      const auto one = arrays.find(std::string(pair->first.first));
      const auto other = arrays.find(std::string(pair->first.second));
      if (one == arrays.end() || other == arrays.end()) continue;
      known->second.push_back({.index = pair->second, .one = &one->second.items, .other = &other->second.items});
    }
    for (const auto& [index, one, other] : known->second) {
      if (CountValues(own, *one) != CountValues(own, *other)) ++differences[index];
    }
  }
  return differences;
}

const ClusterPages& Widener::Widen(std::uint64_t schemaHash, const ClusterPages& own) {
  const rootio::UnionMember& member = MemberOf(schemaHash, own);
  wide_.entries = own.entries;
  wide_.compression = own.compression;
  for (ColumnPages& column : wide_.columns) {
    column.suppressed = false;
    column.pages.clear();
  }
  for (std::size_t column = 0; column < own.columns.size(); ++column) {
    wide_.columns[member.columns[column]] = own.columns[column];
  }
  for (const rootio::LateField& late : member.late) {
    if (const auto items = late.counted ? FindOffsets(own, member, late) : std::nullopt) {
      FillBlanks(late.counted->items, *items);
    } else {
      FillBlanks(late.blanks, CountValues(own, late.values));
    }
  }
  return wide_;
}

void Widener::FillBlanks(std::span<const rootio::Blank> blanks, std::uint64_t values) {
  constexpr std::uint64_t kPageElements = 64 * kKiB;
  for (const rootio::Blank& blank : blanks) {
    ColumnPages& column = wide_.columns[blank.column];
    column.suppressed = blank.isSuppressed;
    for (std::uint64_t left = blank.isSuppressed ? 0 : values * blank.repetitions; left > 0;) {
      const std::uint64_t elements = std::min(left, kPageElements);
      const std::uint64_t size = ((elements * blank.bits) + 7) / 8;
      const auto [zeros, isNew] = zeros_.try_emplace({size, wide_.compression});
      if (isNew) zeros->second = store_(Bytes(size, '\0'), elements, wide_.compression);
      column.pages.emplace_back(zeros->second).elements = elements;
      left -= elements;
    }
  }
}

std::optional<std::uint64_t> Widener::FindOffsets(const ClusterPages& own, const rootio::UnionMember& member,
                                                  const rootio::LateField& late) {
  const rootio::LateField::Counted& counted = late.counted.value();
  std::vector<Page>& offsets = wide_.columns[late.blanks.front().column].pages;
  bool hasOthers = false;
  for (const auto& [name, array] : member.arrays) {
    if (!MayLend(array, late)) continue;
    hasOthers = true;
    if (differences_.at(pairs_.at({late.name, name})) > 0) continue;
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
      offsets.push_back(store_(counted.makeOffsets(counts, page.elements, items), page.elements, own.compression));
    } catch (const IoError&) {
      throw;
    } catch (const Error& error) {
      throw Error(Format("cannot give '{}' the lengths in '{}': {}", late.name, counted.counter, error.what()));
    }
  }
  return items;
}

}  // namespace sheaf

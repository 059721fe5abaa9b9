#include "sheaf/rootio/page_list.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <ROOT/RNTupleSerialize.hxx>
#include <algorithm>
#include <bit>
#include <cstring>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/rootio/envelopes.hpp"

namespace sheaf::rootio {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kListStart = 12;     // A list's size, which is negative, and its count.
constexpr std::size_t kSummariesAt = 16;   // After the envelope's type and length, and the header's checksum.
constexpr std::size_t kSummarySize = 24;   // Its own size, the first entry, and the entries.
constexpr std::size_t kListedPage = 16;    // Elements, size and offset.
constexpr std::size_t kColumnEnd = 12;     // The first element, and the compression.
constexpr std::size_t kSuppressedEnd = 8;  // A mark in the place of the first element.
constexpr std::uint64_t kSuppressedMark = std::uint64_t{1} << 63U;

template <typename Word>
char* PutWord(char* to, std::uint64_t value) {
  const auto word = static_cast<Word>(value);
  std::memcpy(to, &word, sizeof(word));
  return to + sizeof(word);
}

template <typename Word>
Word GetWord(const char* from) {
  Word word = 0;
  std::memcpy(&word, from, sizeof(word));
  return word;
}

char* StartList(char* to, std::uint64_t size, std::uint64_t count) {
  return PutWord<std::uint32_t>(PutWord<std::uint64_t>(to, 0 - size), count);
}

void AddToWord(char* at, std::uint64_t term) { PutWord<std::uint64_t>(at, GetWord<std::uint64_t>(at) + term); }

std::size_t ListedSize(const ColumnPages& column) {
  return kListStart + (column.suppressed ? kSuppressedEnd : (column.pages.size() * kListedPage) + kColumnEnd);
}

std::size_t SummaryAt(std::size_t cluster) { return kSummariesAt + kListStart + (cluster * kSummarySize); }

}  // namespace

PageListBuilder::PageListBuilder(ByteView header) {
  const auto schema = DecodeHeader(header);
  headerChecksum_ = TrailingChecksum(header);
  representations_.resize(schema->GetNPhysicalColumns());
  counts_.resize(representations_.size() + 1);
  for (const auto& column : schema->GetColumnIterable()) {
    if (column.IsAliasColumn()) continue;
    const auto& field = schema->GetFieldDescriptor(column.GetFieldId());
    const auto& all = field.GetLogicalColumnIds();
    const std::size_t step = field.GetColumnCardinality();
    for (std::size_t i = column.GetIndex(); step > 0 && all.size() > step && i < all.size(); i += step) {
      representations_.at(column.GetPhysicalId()).push_back(all[i]);
    }
  }
}

void PageListBuilder::Begin(std::size_t clusters, std::uint64_t items) {
  std::ranges::fill(counts_, 0);
  clusters_ = clusters;
  added_ = 0;
  bytes_.clear();
  bytes_.reserve(SummaryAt(clusters + 1) + (items * (kListStart + kColumnEnd)));
  bytes_.resize(SummaryAt(clusters) + kListStart);
}

// A suppressed column advances with the representation that stands in for it.
std::uint64_t PageListBuilder::CountStandIn(const ClusterPages& cluster, std::size_t column) const {
  for (const std::uint32_t other : representations_[column]) {
    if (cluster.columns.at(other).suppressed) continue;
    std::uint64_t elements = 0;
    for (const Page& page : cluster.columns[other].pages) elements += page.elements;
    return elements;
  }
  throw Error(Format("a cluster suppresses column {} and has no other in its place", column));
}

void PageListBuilder::Add(const ClusterPages& cluster) {
  if (cluster.columns.size() != Columns()) {
    throw Error(Format("a cluster has {} columns and its schema {}", cluster.columns.size(), Columns()));
  }
  if (cluster.entries >> 56U != 0) throw Error("a cluster has more entries than RNTuple can count");
  char* to = PutWord<std::uint64_t>(&bytes_[SummaryAt(added_++)], kSummarySize);
  PutWord<std::uint64_t>(PutWord<std::uint64_t>(to, counts_.back()), cluster.entries);
  counts_.back() += cluster.entries;

  std::size_t size = kListStart;
  for (const ColumnPages& column : cluster.columns) size += ListedSize(column);
  bytes_.resize(bytes_.size() + size);
  to = StartList(&bytes_[bytes_.size() - size], size, Columns());
  for (std::size_t index = 0; index < Columns(); ++index) {
    const ColumnPages& column = cluster.columns[index];
    to = StartList(to, ListedSize(column), column.suppressed ? 0 : column.pages.size());
    if (column.suppressed) {
      to = PutWord<std::uint64_t>(to, kSuppressedMark);
      counts_[index] += CountStandIn(cluster, index);
      continue;
    }
    const std::uint64_t first = counts_[index];
    for (const Page& page : column.pages) {
      to = PutWord<std::uint32_t>(to, 0U - page.elements);  // Negative, as a checksum follows the page.
      to = PutWord<std::uint64_t>(PutWord<std::uint32_t>(to, page.size), page.offset);
      counts_[index] += page.elements;
    }
    to = PutWord<std::uint32_t>(PutWord<std::uint64_t>(to, first), cluster.compression);
  }
}

ByteView PageListBuilder::Finish(std::span<const std::uint64_t> before, std::span<const std::uint64_t> places) {
  const std::size_t body = bytes_.size();
  bytes_.resize(body + kChecksumSize);
  char* at = PutWord<std::uint64_t>(bytes_.data(),
                                    (bytes_.size() << 16U) | ROOT::Internal::RNTupleSerializer::kEnvelopeTypePageList);
  at = StartList(PutWord<std::uint64_t>(at, headerChecksum_), SummaryAt(clusters_) - kSummariesAt, clusters_);
  for (std::size_t cluster = 0; cluster < clusters_; ++cluster, at += kSummarySize)
    AddToWord(at + 8, before[Columns()]);

  at = StartList(at, body - SummaryAt(clusters_), clusters_);
  for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
    at += kListStart;
    for (std::size_t column = 0; column < Columns(); ++column) {
      auto pages = GetWord<std::uint32_t>(at + 8);
      for (at += kListStart; pages > 0; --pages, at += kListedPage) {
        const auto offset = GetWord<std::uint64_t>(at + 8);
        if (offset < kUnplaced) continue;
        if (offset - kUnplaced >= places.size()) throw Error("a page lies outside the file");
        PutWord<std::uint64_t>(at + 8, places[offset - kUnplaced]);
      }
      const bool isSuppressed = GetWord<std::uint64_t>(at) == kSuppressedMark;
      if (!isSuppressed) AddToWord(at, before[column]);
      at += isSuppressed ? kSuppressedEnd : kColumnEnd;
    }
  }
  PutWord<std::uint64_t>(at, Checksum({bytes_.data(), body}));
  return bytes_;
}

}  // namespace sheaf::rootio

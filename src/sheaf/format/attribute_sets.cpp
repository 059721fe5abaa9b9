#include "sheaf/format/attribute_sets.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>
#include <tuple>

#include "sheaf/base/format.hpp"
#include "sheaf/format/page_stream.hpp"
#include "sheaf/rootio/schema.hpp"

namespace sheaf {
namespace {

AttributeSets DecodeAttributeSets(ByteView notes) {
  AttributeSets sets;
  const Bytes bytes = ExpandAttachment(notes);
  for (Decoder in(bytes); !in.AtEnd();) {
    AttributeSet& set = sets[std::string(in.Blob())];
    set.schema = {.header = Bytes(in.Blob()), .types = DecodeTypesAttachment(in.Blob())};
    set.rows.resize(in.Expect(in.U64(), 40));
    for (AttributeRow& row : set.rows) {
      row = {.first = in.U64(), .length = in.U64(), .number = in.U64(), .skipped = in.U64(), .values = {}};
      row.values.resize(in.Expect(in.U64(), 8));
      for (std::uint64_t& word : row.values) word = in.U64();
    }
  }
  return sets;
}

/// Where the clusters of one writer have come to lie, by their first entry among the writer's.
using WriterClusters = std::map<std::uint64_t, Span>;

void AddPieces(const AttributeRow& row, const WriterClusters& clusters, std::vector<AttributeRow>& pieces) {
  auto cluster = clusters.upper_bound(row.first);
  if (cluster != clusters.begin()) --cluster;
  if (row.length == 0) {
    AttributeRow& piece = pieces.emplace_back(row);
    piece.first = 0;
    if (cluster == clusters.end()) return;
    const auto& [first, placed] = *cluster;
    piece.first = placed.offset + std::min(row.first - std::min(row.first, first), placed.length);
    return;
  }
  for (; cluster != clusters.end() && cluster->first < row.first + row.length; ++cluster) {
    const auto& [first, placed] = *cluster;
    const std::uint64_t from = std::max(first, row.first);
    const std::uint64_t to = std::min(first + placed.length, row.first + row.length);
    if (from >= to) continue;
    pieces.push_back({.first = placed.offset + from - first,
                      .length = to - from,
                      .number = row.number,
                      .skipped = row.skipped + from - row.first,
                      .values = row.values});
  }
}

std::vector<AttributeRow> JoinPieces(std::vector<AttributeRow> pieces) {
  std::ranges::stable_sort(pieces, {}, [](const AttributeRow& row) { return std::pair(row.first, row.number); });
  std::vector<AttributeRow> rows;
  std::map<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>, std::size_t> awaited;
  for (AttributeRow& piece : pieces) {
    const std::tuple next(piece.number, piece.first + piece.length, piece.skipped + piece.length);
    const auto open = awaited.extract({piece.number, piece.first, piece.skipped});
    const bool goesOn = open && piece.skipped > 0 && rows[open.mapped()].values == piece.values;
    awaited[next] = goesOn ? open.mapped() : rows.size();
    if (goesOn) {
      rows[open.mapped()].length += piece.length;
    } else {
      rows.push_back(std::move(piece));
    }
  }
  return rows;
}

}  // namespace

Bytes EncodeAttributeSets(const AttributeSets& sets) {
  Encoder out;
  for (const auto& [name, set] : sets) {
    out.Blob(name).Blob(set.schema.header).Blob(EncodeTypesAttachment(set.schema.types)).U64(set.rows.size());
    for (const AttributeRow& row : set.rows) {
      out.U64(row.first).U64(row.length).U64(row.number).U64(row.skipped).U64(row.values.size());
      for (const std::uint64_t word : row.values) out.U64(word);
    }
  }
  if (out.View().size() > kMaxRecordSize) throw Error("the attributes of one cluster take more than 512 MiB");
  return sets.empty() ? Bytes() : CompressAttachment(out.View());
}

AttributeSets ReadAttributeSets(const Container& container, const StoredDataset& dataset) {
  AttributeSets sets;
  Buffer scratch;
  for (const auto& [name, anchor] : rootio::ListAttributeSets(dataset.Descriptor())) {
    const StoredDataset stored(container,
                               {.span = anchor.stored, .objectSize = static_cast<std::uint32_t>(anchor.size)});
    AttributeSet& set = sets[name];
    set.schema.header = rootio::MakeAttributeHeader(name, stored.Descriptor(), true);
    PageStream(stored, stored.AllColumns(), {}).Run(0, stored.CountClusters(), [&](const PageStream::Slice& whole) {
      const StoredCluster& cluster = *whole.cluster;
      std::vector<std::vector<rootio::PlainPage>> columns;
      for (const StoredColumn& column : cluster.columns) {
        auto& pages = columns.emplace_back();
        for (const StoredPage& page : column.pages) pages.push_back({Bytes(page.Unzip(scratch)), page.elements});
      }
      for (const rootio::Words& words : rootio::SplitRows(stored.Descriptor(), columns, cluster.entries)) {
        if (!Span{.offset = words.at(0), .length = words.at(1)}.FitsIn(dataset.Entries())) {
          throw Error(Format("the attribute set '{}' has a range past the last entry", name));
        }
        set.rows.push_back({words[0], words[1], set.rows.size(), 0, {words.begin() + 2, words.end()}});
      }
      return true;
    });
  }
  return sets;
}

AttributeSets CollectAttributeSets(const Catalog::Dataset& dataset) {
  std::vector<const Record*> carriers;
  for (const auto* records : {&dataset.clusters, &dataset.attributeRecords}) {
    for (const Record& record : *records) {
      if (!record.notes.empty()) carriers.push_back(&record);
    }
  }
  if (carriers.empty()) return {};

  const auto writerOf = [](const Record& record) { return std::tuple(record.attempt, record.rank, record.writer); };
  std::map<decltype(writerOf(Record())), WriterClusters> writers;
  std::uint64_t next = 0;
  for (const Record& cluster : dataset.clusters) {
    writers[writerOf(cluster)][cluster.firstEntry] = {.offset = next, .length = cluster.content.entries};
    next += cluster.content.entries;
  }

  std::map<std::string, std::vector<AttributeSet>> named;
  for (const Record* record : carriers) {
    for (auto& [name, given] : DecodeAttributeSets(record->notes)) {
      std::vector<AttributeSet>& known = named[name];
      auto set = std::ranges::find_if(known, [&header = given.schema.header](const AttributeSet& other) {
        return other.schema.header == header ||
               rootio::DescribeSchema(other.schema.header) == rootio::DescribeSchema(header);
      });
      if (set == known.end()) set = known.insert(set, {.schema = std::move(given.schema), .rows = {}});
      for (const AttributeRow& row : given.rows) AddPieces(row, writers[writerOf(*record)], set->rows);
    }
  }
  AttributeSets sets;
  for (auto& [name, known] : named) {
    for (std::size_t i = 0; i < known.size(); ++i) {
      std::string last = name;
      for (std::string stem = name; known.size() > 1 && (named.contains(last) || sets.contains(last));) {
        last = (stem += '_') + std::to_string(i + 1);
      }
      sets[last] = {.schema = std::move(known[i].schema), .rows = JoinPieces(std::move(known[i].rows))};
    }
  }
  return sets;
}

}  // namespace sheaf

#include "sheaf/rootio/attributes.hpp"

#include <ROOT/RField.hxx>
#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <utility>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/column_decoder.hpp"
#include "sheaf/rootio/features.hpp"
#include "sheaf/rootio/field_copier.hpp"

namespace sheaf::rootio {
namespace {

using ColumnType = ROOT::ENTupleColumnType;

constexpr const char* kUserData = "_userData";

ColumnType PlainType(ColumnType type) {
  using enum ROOT::ENTupleColumnType;
  static const std::map<ColumnType, ColumnType> kPlain{
      {kIndex32, kIndex64},    {kSplitIndex32, kIndex64}, {kSplitIndex64, kIndex64}, {kSplitInt16, kInt16},
      {kSplitUInt16, kUInt16}, {kSplitInt32, kInt32},     {kSplitUInt32, kUInt32},   {kSplitInt64, kInt64},
      {kSplitUInt64, kUInt64}, {kSplitReal32, kReal32},   {kSplitReal64, kReal64},   {kReal16, kReal32},
      {kReal32Trunc, kReal32}, {kReal32Quant, kReal32}};
  const auto found = kPlain.find(type);
  return found == kPlain.end() ? type : found->second;
}

void CopyPlainly(const ROOT::RNTupleDescriptor& schema, const ROOT::RFieldDescriptor& from, FieldCopier::Id parent,
                 FieldCopier& copier) {
  for (const auto& field : schema.GetFieldIterable(from)) {
    if (field.IsProjectedField() || field.GetTypeName().empty() ||
        field.GetStructure() == ROOT::ENTupleStructure::kStreamer) {
      throw UsageError(Format("an attribute cannot be projected, streamed or untyped, as '{}' is",
                              schema.GetQualifiedFieldName(field.GetId())));
    }
    const FieldCopier::Id id = copier.AddField(schema, field, parent);
    for (const auto& column : schema.GetColumnIterable(field)) {
      if (column.GetRepresentationIndex() == 0) copier.AddColumn(PlainType(column.GetType()), column.GetIndex(), id);
    }
    CopyPlainly(schema, field, id, copier);
  }
}

/// Goes through one value of each child of `parent`. `move` takes a word to or from a column, and returns it.
template <typename Move>
void WalkRow(const ROOT::RNTupleDescriptor& schema, const ROOT::RFieldDescriptor& parent, const Move& move,
             std::optional<std::uint64_t> onlyChild = std::nullopt) {
  constexpr std::uint64_t kMostItems = std::uint64_t{1} << 26U;
  std::uint64_t child = 0;
  for (const auto& field : schema.GetFieldIterable(parent)) {
    ++child;
    if (onlyChild && *onlyChild != child) continue;
    const auto column = [&](std::size_t index) -> auto& {
      return schema.GetColumnDescriptor(field.GetLogicalColumnIds()[index]);
    };
    const bool hasColumns = field.GetColumnCardinality() > 0;
    const ColumnType type = hasColumns ? PlainType(column(0).GetType()) : ColumnType::kUnknown;
    if (type == ColumnType::kSwitch) {
      if (const std::uint64_t tag = move(column(0)); tag > 0) WalkRow(schema, field, move, tag);
      continue;
    }
    const bool isCollection = type == ColumnType::kIndex64;
    const std::uint64_t items = isCollection ? move(column(0)) : std::max<std::uint64_t>(field.GetNRepetitions(), 1);
    if (items > kMostItems) throw Error(Format("the attribute '{}' has {} items", field.GetFieldName(), items));
    for (std::uint64_t item = 0; item < items; ++item) {
      if (hasColumns && field.GetLinkIds().empty()) {
        move(column(field.GetColumnCardinality() - 1));
      } else {
        WalkRow(schema, field, move);
      }
    }
  }
}

void AppendLittleEndian(Bytes& bytes, std::uint64_t word, std::size_t size) {
  bytes.resize(bytes.size() + 8);
  StoreLittleEndian(word, &bytes[bytes.size() - 8]);
  bytes.resize(bytes.size() - 8 + size);
}

}  // namespace

bool HasAttributeSets() {
#ifdef SHEAF_ROOT_WRITES_ATTRIBUTES
  return true;
#else
  return false;
#endif
}

std::vector<LinkedSet> ListAttributeSets(const ROOT::RNTupleDescriptor& stored) {
  std::vector<LinkedSet> sets;
  [&](const auto& descriptor) {
    if constexpr (requires { descriptor.GetAttrSetIterable(); }) {
      for (const auto& set : descriptor.GetAttrSetIterable()) {
        if (!HasAttributeSets() || set.GetSchemaVersionMajor() != kAttributeSetVersion) {
          throw Error(Format("it has the attribute set '{}', which needs a later ROOT", set.GetName()));
        }
        const ROOT::RNTupleLocator& locator = set.GetAnchorLocator();
        sets.push_back({.name = set.GetName(),
                        .anchor = {.stored = {.offset = locator.GetPosition<std::uint64_t>(),
                                              .length = locator.GetNBytesOnStorage()},
                                   .size = set.GetAnchorLength()}});
      }
    }
  }(stored);
  return sets;
}

Bytes MakeAttributeHeader(const std::string& name, const ROOT::RNTupleDescriptor& schema, bool isStored) {
  const auto& tops = schema.GetFieldZero().GetLinkIds();
  const auto isRange = [&](ROOT::DescriptorId_t id) {
    return schema.GetFieldDescriptor(id).GetTypeName() == "std::uint64_t";
  };
  if (isStored && (tops.size() != 3 || !isRange(tops[0]) || !isRange(tops[1]))) {
    throw Error(Format("the attribute set '{}' does not have the fields of one", name));
  }
  FieldCopier copier(name, schema.GetDescription());
  for (const char* number : {"_rangeStart", "_rangeLen"}) {
    ROOT::Internal::RFieldDescriptorBuilder field;
    // The structure of a number, which ROOT has renamed.
    field.FieldName(number).TypeName("std::uint64_t").Structure(ROOT::RField<std::uint64_t>(number).GetStructure());
    copier.AddColumn(ColumnType::kUInt64, 0, copier.AddField(std::move(field), FieldCopier::kTop));
  }
  ROOT::Internal::RFieldDescriptorBuilder record;
  record.FieldName(kUserData).Structure(ROOT::ENTupleStructure::kRecord);
  CopyPlainly(schema, isStored ? schema.GetFieldDescriptor(tops[2]) : schema.GetFieldZero(),
              copier.AddField(std::move(record), FieldCopier::kTop), copier);
  return copier.Header();
}

std::vector<Words> SplitRows(const ROOT::RNTupleDescriptor& schema, std::span<const std::vector<PlainPage>> columns,
                             std::uint64_t entries) {
  struct Stream {
    Words words;
    std::size_t next = 0;
    std::uint64_t end = 0;
  };
  std::map<std::pair<ROOT::DescriptorId_t, std::uint32_t>, Stream> streams;  // One representation has the pages.
  for (std::size_t id = 0; id < columns.size(); ++id) {
    const auto& column = schema.GetColumnDescriptor(id);
    Words& words = streams[{column.GetFieldId(), column.GetIndex()}].words;
    for (const PlainPage& page : columns[id]) {
      const std::size_t before = words.size();
      words.resize(before + (std::size_t{page.elements} * (column.GetType() == ColumnType::kSwitch ? 2 : 1)));
      if (page.elements > 0) MakeColumnDecoder(column)(page.bytes, page.elements, &words[before]);
    }
  }
  std::vector<Words> rows;
  while (rows.size() < entries) {
    Words& row = rows.emplace_back();
    WalkRow(schema, schema.GetFieldZero(), [&](const ROOT::RColumnDescriptor& column) {
      Stream& stream = streams[{column.GetFieldId(), column.GetIndex()}];
      if (column.GetType() == ColumnType::kSwitch) ++stream.next;  // Its index only counts up.
      if (stream.next >= stream.words.size()) throw Error("an attribute has fewer values than its set needs");
      const std::uint64_t word = stream.words[stream.next++];
      const bool isEnd = PlainType(column.GetType()) == ColumnType::kIndex64;
      return row.emplace_back(isEnd ? word - std::exchange(stream.end, word) : word);
    });
  }
  return rows;
}

std::vector<PlainPage> JoinRows(ByteView header, std::span<const Words> rows) {
  const auto schema = DecodeHeader(header);
  std::vector<PlainPage> pages(schema->GetNPhysicalColumns());
  std::map<std::pair<ROOT::DescriptorId_t, std::uint64_t>, std::uint64_t> counts;  // By column, and a variant's tag.
  for (const Words& row : rows) {
    std::size_t next = 0;
    WalkRow(*schema, schema->GetFieldZero(), [&](const ROOT::RColumnDescriptor& column) {
      if (next == row.size()) throw Error("an attribute has fewer values than its set needs");
      const std::uint64_t word = row[next++];
      auto& [bytes, elements] = pages.at(column.GetPhysicalId());
      switch (column.GetType()) {
        case ColumnType::kBit:
          bytes.resize((elements / 8) + 1);
          bytes.back() = static_cast<char>(static_cast<unsigned char>(bytes.back()) | ((word & 1U) << (elements % 8)));
          break;
        case ColumnType::kReal32:
          AppendLittleEndian(bytes, std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(word))), 4);
          break;
        case ColumnType::kIndex64: AppendLittleEndian(bytes, counts[{column.GetPhysicalId(), 0}] += word, 8); break;
        case ColumnType::kSwitch:
          AppendLittleEndian(bytes, counts[{column.GetPhysicalId(), word}]++, 8);
          AppendLittleEndian(bytes, word, 4);
          break;
        default: AppendLittleEndian(bytes, word, column.GetBitsOnStorage() / 8);
      }
      ++elements;
      return word;
    });
  }
  return pages;
}

}  // namespace sheaf::rootio

#include "sheaf/rootio/field_tree.hpp"

#include <ROOT/RColumnElementBase.hxx>
#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <memory>
#include <typeindex>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/features.hpp"
#include "sheaf/rootio/field_copier.hpp"

namespace sheaf::rootio {
namespace {

/// A column type and its split twin, which is the same one if it has none. 0 bits stand for any.
struct TypeRow {
  Encoding::Kind kind;
  std::uint16_t bits;
  ROOT::ENTupleColumnType plain;
  ROOT::ENTupleColumnType split;
};

constexpr auto kTypeRows = [] {
  using enum ROOT::ENTupleColumnType;
  using Of = Encoding::Kind;
  return std::to_array<TypeRow>({{Of::kOffsets, 64, kIndex64, kSplitIndex64},
                                 {Of::kOffsets, 32, kIndex32, kSplitIndex32},
                                 {Of::kChoices, 96, kSwitch, kSwitch},
                                 {Of::kBit, 1, kBit, kBit},
                                 {Of::kByte, 8, kByte, kByte},
                                 {Of::kChar, 8, kChar, kChar},
                                 {Of::kSigned, 8, kInt8, kInt8},
                                 {Of::kSigned, 16, kInt16, kSplitInt16},
                                 {Of::kSigned, 32, kInt32, kSplitInt32},
                                 {Of::kSigned, 64, kInt64, kSplitInt64},
                                 {Of::kUnsigned, 8, kUInt8, kUInt8},
                                 {Of::kUnsigned, 16, kUInt16, kSplitUInt16},
                                 {Of::kUnsigned, 32, kUInt32, kSplitUInt32},
                                 {Of::kUnsigned, 64, kUInt64, kSplitUInt64},
                                 {Of::kReal, 16, kReal16, kReal16},
                                 {Of::kReal, 32, kReal32, kSplitReal32},
                                 {Of::kReal, 64, kReal64, kSplitReal64},
                                 {Of::kTruncated, 0, kReal32Trunc, kReal32Trunc},
                                 {Of::kQuantised, 0, kReal32Quant, kReal32Quant}});
}();

/// In the order of FieldTree::Structure.
constexpr std::array kStructures{ROOT::ENTupleStructure{1}, ROOT::ENTupleStructure::kCollection,
                                 ROOT::ENTupleStructure::kRecord, ROOT::ENTupleStructure::kVariant,
                                 ROOT::ENTupleStructure::kStreamer};

const TypeRow& RowOf(const Encoding& encoding) {
  return *std::ranges::find_if(kTypeRows, [&](const TypeRow& row) {
    return row.kind == encoding.kind && (row.bits == 0 || row.bits == encoding.bits);
  });
}

ROOT::ENTupleColumnType ColumnTypeOf(const Encoding& encoding) {
  return encoding.isSplit ? RowOf(encoding).split : RowOf(encoding).plain;
}

Encoding EncodingOf(const ROOT::RColumnDescriptor& column) {
  for (const TypeRow& row : kTypeRows) {
    if (row.plain != column.GetType() && row.split != column.GetType()) continue;
    Encoding encoding{.kind = row.kind, .bits = column.GetBitsOnStorage(), .isSplit = row.plain != column.GetType()};
    if (const auto range = column.GetValueRange()) encoding.range = {range->fMin, range->fMax};
    if (row.bits == 0 || row.bits == encoding.bits) return encoding;
  }
  throw Error("a column type is unknown to this ROOT");
}

FieldTree ReadFieldTree(const ROOT::RNTupleDescriptor& schema, const ROOT::RFieldDescriptor& field) {
  FieldTree tree;
  tree.name = field.GetFieldName();
  tree.description = field.GetFieldDescription();
  tree.type = field.GetTypeName();
  tree.alias = field.GetTypeAlias();
  tree.structure =
      static_cast<FieldTree::Structure>(std::ranges::find(kStructures, field.GetStructure()) - kStructures.begin());
  tree.repetitions = field.GetNRepetitions();
  tree.fieldVersion = field.GetFieldVersion();
  tree.typeVersion = field.GetTypeVersion();
  tree.checksum = field.GetTypeChecksum();
#ifdef SHEAF_ROOT_HAS_SOA
  tree.isSoA = field.IsSoACollection();
#endif
  if (field.IsProjectedField()) tree.source = schema.GetQualifiedFieldName(field.GetProjectionSourceId());
  for (const auto& column : schema.GetColumnIterable(field)) {
    const std::size_t index = column.GetRepresentationIndex();
    tree.representations.resize(std::max(tree.representations.size(), index + 1));
    tree.representations[index].push_back({EncodingOf(column), static_cast<std::uint32_t>(column.GetPhysicalId())});
  }
  for (const auto& child : schema.GetFieldIterable(field)) tree.children.push_back(ReadFieldTree(schema, child));
  return tree;
}

class FieldTreeWriter {
 public:
  explicit FieldTreeWriter(const FieldTree& top) : copier_(top.name, top.description) {
    for (const bool isProjected : {false, true}) {
      for (const FieldTree& field : top.children) {
        if (field.source.empty() != isProjected) Add(field, field.name, FieldCopier::kTop);
      }
    }
  }

  Bytes Header() const { return copier_.Header(); }

 private:
  struct Written {
    FieldCopier::Id id = 0;
    std::vector<Representation> representations;
  };

  void Add(const FieldTree& field, const std::string& path, FieldCopier::Id parent) {
    ROOT::Internal::RFieldDescriptorBuilder copy;
    copy.FieldName(field.name).FieldDescription(field.description).TypeName(field.type).TypeAlias(field.alias);
    copy.FieldVersion(field.fieldVersion).TypeVersion(field.typeVersion).TypeChecksum(field.checksum);
    copy.Structure(kStructures.at(static_cast<std::size_t>(field.structure))).NRepetitions(field.repetitions);
#ifdef SHEAF_ROOT_HAS_SOA
    copy.IsSoACollection(field.isSoA);
#endif
    Written& written = written_[path] = {copier_.AddField(std::move(copy), parent), field.representations};
    if (!field.source.empty()) {
      const Written& source = written_.at(field.source);
      copier_.Builder().AddFieldProjection(source.id, written.id).ThrowOnError();
      if (!field.representations.empty()) written.representations = source.representations;
    }
    for (std::size_t which = 0; which < written.representations.size(); ++which) {
      for (std::size_t index = 0; index < field.representations.front().size(); ++index) {
        TreeColumn& column = written.representations[which].at(index);
        if (field.source.empty()) column.id = columns_;
        ROOT::Internal::RColumnDescriptorBuilder added;
        added.LogicalColumnId(columns_++).PhysicalColumnId(column.id).FieldId(written.id);
        added.Type(ColumnTypeOf(column.encoding)).BitsOnStorage(column.encoding.bits);
        if (const auto& range = column.encoding.range) added.ValueRange(range->first, range->second);
        added.Index(index).RepresentationIndex(which);
        copier_.Builder().AddColumn(added.MakeDescriptor().Unwrap()).ThrowOnError();
      }
    }
    for (const FieldTree& child : field.children) Add(child, path + "." + child.name, written.id);
  }

  FieldCopier copier_;
  std::map<std::string, Written> written_;
  std::uint32_t columns_ = 0;
};

}  // namespace

Encoding Encoding::WithSplit(bool wanted) const {
  Encoding other = *this;
  other.isSplit = wanted && RowOf(*this).split != RowOf(*this).plain;
  return other;
}

std::string Encoding::Describe() const {
  std::string text = ROOT::Internal::RColumnElementBase::GetColumnTypeName(ColumnTypeOf(*this));
  if (RowOf(*this).bits == 0) text += Format(" of {} bits", bits);
  if (range) text += Format(" in [{}, {}]", range->first, range->second);
  return text;
}

FieldTree DecodeFieldTree(ByteView header) {
  const auto schema = DecodeHeader(header);
  FieldTree top = ReadFieldTree(*schema, schema->GetFieldZero());
  top.name = schema->GetName();
  top.description = schema->GetDescription();
  return top;
}

Bytes EncodeFieldTree(const FieldTree& top) { return FieldTreeWriter(top).Header(); }

PageCodec MakePageCodec(const Encoding& stored, const Encoding& inMemory) {
  using ROOT::Internal::RColumnElementBase;
  // Quantised numbers stay the integers that they are stored as, since rounding twice could move them.
  const bool keepsSteps = inMemory.kind == Encoding::Kind::kQuantised;
  const std::type_index type =
      keepsSteps ? typeid(double) : RColumnElementBase::Generate(ColumnTypeOf(inMemory))->GetIdentifier().fInMemoryType;
  const std::shared_ptr<RColumnElementBase> element = ROOT::Internal::GenerateColumnElement(type, ColumnTypeOf(stored));
  element->SetBitsOnStorage(stored.bits);
  if (keepsSteps) {
    element->SetValueRange(0, std::ldexp(1, stored.bits) - 1);
  } else if (stored.range) {
    element->SetValueRange(stored.range->first, stored.range->second);
  }
  const std::size_t size = element->GetSize();
  if (element->IsMappable()) {
    const auto copy = [size](char* to, const void* from, std::size_t count) { std::memcpy(to, from, size * count); };
    return {.elementSize = size, .unpack = copy, .pack = copy};
  }
  return {.elementSize = size,
          .unpack = [element](char* to, const char* from, std::size_t count) { element->Unpack(to, from, count); },
          .pack = [element](char* to, const void* from, std::size_t count) { element->Pack(to, from, count); }};
}

}  // namespace sheaf::rootio

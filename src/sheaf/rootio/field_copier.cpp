#include "sheaf/rootio/field_copier.hpp"

#include <ROOT/RColumnElementBase.hxx>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/columnar_schema.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/features.hpp"

namespace sheaf::rootio {

std::string DescribeField(const ROOT::RNTupleDescriptor& schema, const ROOT::RFieldDescriptor& field) {
  std::string line = field.GetTypeName().empty() ? "untyped" : field.GetTypeName();
  constexpr std::string_view kRVec = "ROOT::VecOps::RVec<";  // It is stored as a vector is.
  for (std::size_t at = 0; (at = line.find(kRVec, at)) != std::string::npos;)
    line.replace(at, kRVec.size(), "std::vector<");
  if (field.GetTypeAlias() == kUntypedOptional) line += ", optional";
  if (field.GetNRepetitions() > 0) line += Format(", {} items", field.GetNRepetitions());
  if (field.GetFieldVersion() != 0) line += Format(", field version {}", field.GetFieldVersion());
  if (const auto checksum = field.GetTypeChecksum()) {
    line += Format(", class version {} with checksum {}", static_cast<int>(field.GetTypeVersion()), *checksum);
  }
  if (field.IsProjectedField()) {
    line += Format(", projected from '{}'", schema.GetQualifiedFieldName(field.GetProjectionSourceId()));
  }
  for (const auto& column : schema.GetColumnIterable(field)) {
    line += Format(", {}", ROOT::Internal::RColumnElementBase::GetColumnTypeName(column.GetType()));
    const auto [fewest, most] = ROOT::Internal::RColumnElementBase::GetValidBitRange(column.GetType());
    if (fewest != most) line += Format(" of {} bits", column.GetBitsOnStorage());
    if (const auto range = column.GetValueRange()) line += Format(" in [{}, {}]", range->fMin, range->fMax);
  }
  return line;
}

FieldCopier::FieldCopier(const std::string& name, const std::string& description) {
  builder_.SetVersionForWriting();
  builder_.SetNTuple(name, description);
  ROOT::Internal::RFieldDescriptorBuilder zero;
  builder_.AddField(zero.FieldId(kTop).Structure(ROOT::ENTupleStructure::kRecord).MakeDescriptor().Unwrap());
}

FieldCopier::Id FieldCopier::AddField(ROOT::Internal::RFieldDescriptorBuilder field, Id parent) {
  const Id id = builder_.GetDescriptor().GetNFields();
  builder_.AddField(field.FieldId(id).MakeDescriptor().Unwrap());
  builder_.AddFieldLink(parent, id).ThrowOnError();
  return id;
}

FieldCopier::Id FieldCopier::AddField(const ROOT::RNTupleDescriptor& from, const ROOT::RFieldDescriptor& field,
                                      Id parent) {
  ROOT::Internal::RFieldDescriptorBuilder copy;
  copy.FieldName(field.GetFieldName()).FieldDescription(field.GetFieldDescription());
  // The copy is stored in today's format version, which promises normalised type names.
  copy.TypeName(from.GetTypeNameForComparison(field)).TypeAlias(field.GetTypeAlias());
  copy.FieldVersion(field.GetFieldVersion()).TypeVersion(field.GetTypeVersion()).TypeChecksum(field.GetTypeChecksum());
  copy.Structure(field.GetStructure()).NRepetitions(field.GetNRepetitions());
#ifdef SHEAF_ROOT_HAS_SOA
  copy.IsSoACollection(field.IsSoACollection());
#endif
  const Id id = AddField(std::move(copy), parent);
  fields_[from.GetQualifiedFieldName(field.GetId())] = id;
  if (field.IsProjectedField()) {
    builder_.AddFieldProjection(fields_.at(from.GetQualifiedFieldName(field.GetProjectionSourceId())), id)
        .ThrowOnError();
  }
  return id;
}

void FieldCopier::AddColumn(const ROOT::RNTupleDescriptor& from, const ROOT::RColumnDescriptor& column, Id field) {
  if (column.GetType() == ROOT::ENTupleColumnType::kUnknown) {
    throw Error(Format("field '{}' has a column type that this ROOT does not know",
                       from.GetQualifiedFieldName(column.GetFieldId())));
  }
  const Id id = builder_.GetDescriptor().GetNLogicalColumns();
  const auto& physical = from.GetColumnDescriptor(column.GetPhysicalId());
  const Id owner = column.IsAliasColumn() ? fields_.at(from.GetQualifiedFieldName(physical.GetFieldId())) : field;
  const std::tuple place(owner, physical.GetIndex(), physical.GetRepresentationIndex());
  if (!column.IsAliasColumn()) physicalColumns_[place] = id;
  ROOT::Internal::RColumnDescriptorBuilder copy;
  copy.LogicalColumnId(id).PhysicalColumnId(physicalColumns_.at(place)).FieldId(field);
  copy.Type(column.GetType()).BitsOnStorage(column.GetBitsOnStorage()).ValueRange(column.GetValueRange());
  copy.Index(column.GetIndex()).RepresentationIndex(column.GetRepresentationIndex());
  builder_.AddColumn(copy.MakeDescriptor().Unwrap()).ThrowOnError();
}

void FieldCopier::AddColumn(ROOT::ENTupleColumnType type, std::uint32_t index, Id field, std::uint16_t bits,
                            std::optional<std::pair<double, double>> range) {
  const Id id = builder_.GetDescriptor().GetNLogicalColumns();
  ROOT::Internal::RColumnDescriptorBuilder column;
  column.LogicalColumnId(id).PhysicalColumnId(id).FieldId(field).Index(index).Type(type);
  column.BitsOnStorage(bits > 0 ? bits : ROOT::Internal::RColumnElementBase::GetValidBitRange(type).first);
  if (range) column.ValueRange(range->first, range->second);
  builder_.AddColumn(column.MakeDescriptor().Unwrap()).ThrowOnError();
}

Bytes FieldCopier::Header() const { return EncodeHeader(builder_.GetDescriptor()); }

}  // namespace sheaf::rootio

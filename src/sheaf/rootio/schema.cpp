#include "sheaf/rootio/schema.hpp"

#include <ROOT/RColumnElementBase.hxx>
#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>
#include <map>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/columnar_schema.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/features.hpp"

namespace sheaf::rootio {
namespace {

using Id = ROOT::DescriptorId_t;

void DescribeField(const ROOT::RNTupleDescriptor& schema, const ROOT::RFieldDescriptor& field,
                   std::vector<std::string>& lines) {
  std::string line = Format("field '{}' ({}", schema.GetQualifiedFieldName(field.GetId()),
                            field.GetTypeName().empty() ? "untyped" : field.GetTypeName());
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
  lines.push_back(line + ")");
  for (const auto& child : schema.GetFieldIterable(field)) DescribeField(schema, child, lines);
}

/// Builds the new descriptor depth-first with projected fields last, the order in which ROOT numbers them on disk.
class Selector {
 public:
  Selector(const ROOT::RNTupleDescriptor& stored, const std::string& name) : stored_(&stored) {
    builder_.SetVersionForWriting();
    builder_.SetNTuple(name, stored.GetDescription());
    ROOT::Internal::RFieldDescriptorBuilder zero;
    builder_.AddField(zero.FieldId(0).Structure(ROOT::ENTupleStructure::kRecord).MakeDescriptor().Unwrap());
  }

  Selection Select(const std::vector<std::string>& names) {
    std::vector<Id> tops;
    for (const std::string& name : names) tops.push_back(stored_->FindFieldId(name, stored_->GetFieldZeroId()));
    for (const Id top : tops) Want(top);
    for (const auto& field : stored_->GetTopLevelFields()) {
      if (wanted_.contains(field.GetId()) && std::ranges::count(tops, field.GetId()) == 0)
        tops.push_back(field.GetId());
    }
    std::ranges::stable_partition(tops, [&](Id id) { return !Field(id).IsProjectedField(); });
    for (const Id top : tops) AddField(Field(top), 0);

    selection_.header = EncodeHeader(builder_.GetDescriptor());
    return std::move(selection_);
  }

 private:
  const ROOT::RFieldDescriptor& Field(Id id) const { return stored_->GetFieldDescriptor(id); }

  void Want(Id id) {
    wanted_.insert(id);
    if (Field(id).IsProjectedField()) {
      for (Id source = Field(id).GetProjectionSourceId(); source != stored_->GetFieldZeroId();
           source = Field(source).GetParentId()) {
        wanted_.insert(source);
      }
    }
    for (const Id child : Field(id).GetLinkIds()) Want(child);
  }

  void AddField(const ROOT::RFieldDescriptor& field, Id parent) {
    const Id id = builder_.GetDescriptor().GetNFields();
    newFieldIds_[field.GetId()] = id;
    ROOT::Internal::RFieldDescriptorBuilder copy;
    copy.FieldId(id).FieldName(field.GetFieldName()).FieldDescription(field.GetFieldDescription());
    // The copy is stored in today's format version, which promises normalised type names.
    copy.TypeName(stored_->GetTypeNameForComparison(field)).TypeAlias(field.GetTypeAlias());
    copy.FieldVersion(field.GetFieldVersion())
        .TypeVersion(field.GetTypeVersion())
        .TypeChecksum(field.GetTypeChecksum());
    copy.Structure(field.GetStructure()).NRepetitions(field.GetNRepetitions());
#ifdef SHEAF_ROOT_HAS_SOA
    copy.IsSoACollection(field.IsSoACollection());
#endif
    builder_.AddField(copy.MakeDescriptor().Unwrap());
    builder_.AddFieldLink(parent, id).ThrowOnError();
    if (field.IsProjectedField()) {
      builder_.AddFieldProjection(newFieldIds_.at(field.GetProjectionSourceId()), id).ThrowOnError();
    }
    for (const auto& column : stored_->GetColumnIterable(field)) AddColumn(column, id);

    // Only an untyped record can lose members and stay what it is.
    const bool canShrink = field.GetStructure() == ROOT::ENTupleStructure::kRecord && field.GetTypeName().empty();
    for (const Id child : field.GetLinkIds()) {
      if (!canShrink || wanted_.contains(child)) AddField(Field(child), id);
    }
  }

  void AddColumn(const ROOT::RColumnDescriptor& column, Id field) {
    if (column.GetType() == ROOT::ENTupleColumnType::kUnknown) {
      throw Error(Format("field '{}' has a column type that this ROOT does not know",
                         stored_->GetQualifiedFieldName(column.GetFieldId())));
    }
    const Id id = builder_.GetDescriptor().GetNLogicalColumns();
    if (!column.IsAliasColumn()) {
      newColumnIds_[column.GetPhysicalId()] = id;
      selection_.sourceColumns.push_back(column.GetPhysicalId());
    }
    ROOT::Internal::RColumnDescriptorBuilder copy;
    copy.LogicalColumnId(id).PhysicalColumnId(newColumnIds_.at(column.GetPhysicalId())).FieldId(field);
    copy.Type(column.GetType()).BitsOnStorage(column.GetBitsOnStorage()).ValueRange(column.GetValueRange());
    copy.Index(column.GetIndex()).RepresentationIndex(column.GetRepresentationIndex());
    builder_.AddColumn(copy.MakeDescriptor().Unwrap()).ThrowOnError();
  }

  const ROOT::RNTupleDescriptor* stored_;
  ROOT::Internal::RNTupleDescriptorBuilder builder_;
  std::set<Id> wanted_;
  std::map<Id, Id> newFieldIds_;
  std::map<Id, Id> newColumnIds_;
  Selection selection_;
};

}  // namespace

std::vector<std::string> DescribeSchema(ByteView header) {
  const auto schema = DecodeHeader(header);
  std::vector<std::string> lines;
  for (const auto& field : schema->GetTopLevelFields()) DescribeField(*schema, field, lines);
  return lines;
}

std::size_t CountColumns(ByteView header) { return DecodeHeader(header)->GetNPhysicalColumns(); }

std::vector<std::string> ListAttributeSets(const ROOT::RNTupleDescriptor& stored) {
  std::vector<std::string> names;
  [&](const auto& descriptor) {
    if constexpr (requires { descriptor.GetAttrSetIterable(); }) {
      for (const auto& set : descriptor.GetAttrSetIterable()) names.push_back(set.GetName());
    }
  }(stored);
  return names;
}

Selection SelectFields(const ROOT::RNTupleDescriptor& stored, const std::string& name,
                       const std::vector<std::string>& fields) {
  return Selector(stored, name).Select(fields);
}

}  // namespace sheaf::rootio

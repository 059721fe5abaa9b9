#include "sheaf/rootio/schema.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/field_copier.hpp"

namespace sheaf::rootio {
namespace {

using Id = ROOT::DescriptorId_t;

void DescribeFields(const ROOT::RNTupleDescriptor& schema, const ROOT::RFieldDescriptor& field,
                    std::vector<std::string>& lines) {
  lines.push_back(Format("field '{}' ({})", schema.GetQualifiedFieldName(field.GetId()), DescribeField(schema, field)));
  for (const auto& child : schema.GetFieldIterable(field)) DescribeFields(schema, child, lines);
}

class Selector {
 public:
  Selector(const ROOT::RNTupleDescriptor& stored, const std::string& name)
      : stored_(&stored), copier_(name, stored.GetDescription()) {}

  Selection Select(const std::vector<std::string>& names) {
    std::vector<Id> tops;
    for (const std::string& name : names) tops.push_back(stored_->FindFieldId(name, stored_->GetFieldZeroId()));
    for (const Id top : tops) Want(top);
    for (const auto& field : stored_->GetTopLevelFields()) {
      if (wanted_.contains(field.GetId()) && std::ranges::count(tops, field.GetId()) == 0)
        tops.push_back(field.GetId());
    }
    std::ranges::stable_partition(tops, [&](Id id) { return !Field(id).IsProjectedField(); });
    for (const Id top : tops) AddField(Field(top), FieldCopier::kTop);

    selection_.header = copier_.Header();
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
    const Id id = copier_.AddField(*stored_, field, parent);
    for (const auto& column : stored_->GetColumnIterable(field)) {
      copier_.AddColumn(*stored_, column, id);
      if (!column.IsAliasColumn()) selection_.sourceColumns.push_back(column.GetPhysicalId());
    }

    // Only an untyped record can lose members and stay what it is.
    const bool canShrink = field.GetStructure() == ROOT::ENTupleStructure::kRecord && field.GetTypeName().empty();
    for (const Id child : field.GetLinkIds()) {
      if (!canShrink || wanted_.contains(child)) AddField(Field(child), id);
    }
  }

  const ROOT::RNTupleDescriptor* stored_;
  FieldCopier copier_;
  std::set<Id> wanted_;
  Selection selection_;
};

}  // namespace

std::vector<std::string> DescribeSchema(ByteView header) {
  const auto schema = DecodeHeader(header);
  std::vector<std::string> lines;
  for (const auto& field : schema->GetTopLevelFields()) DescribeFields(*schema, field, lines);
  return lines;
}

std::size_t CountColumns(ByteView header) { return DecodeHeader(header)->GetNPhysicalColumns(); }

Selection SelectFields(const ROOT::RNTupleDescriptor& stored, const std::string& name,
                       const std::vector<std::string>& fields) {
  return Selector(stored, name).Select(fields);
}

}  // namespace sheaf::rootio

#include "sheaf/rootio/schema_union.hpp"

#include <ROOT/RColumnElementBase.hxx>
#include <algorithm>
#include <list>
#include <memory>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/column_decoder.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/field_copier.hpp"

namespace sheaf::rootio {
namespace {

using ROOT::RFieldDescriptor;
using ROOT::RNTupleDescriptor;

/// A field of the union, as the first header that has it describes it.
struct UnitedField {
  std::shared_ptr<const RNTupleDescriptor> schema;
  const RFieldDescriptor* field = nullptr;
  const std::string* owner = nullptr;
  std::list<UnitedField> children;
  std::map<std::string, UnitedField*> byName;
  std::vector<std::uint32_t> columns;  ///< Physical ones, as the union numbers them.

  std::string Name() const { return schema->GetQualifiedFieldName(field->GetId()); }
};

std::uint64_t RepetitionsOf(const RFieldDescriptor& field) {
  return std::max<std::uint64_t>(field.GetNRepetitions(), 1);
}

bool IsCollection(const RFieldDescriptor& field) { return field.GetStructure() == ROOT::ENTupleStructure::kCollection; }

void MergeChildren(UnitedField& united, const std::shared_ptr<const RNTupleDescriptor>& schema,
                   const RFieldDescriptor& parent, const std::string& owner) {
  for (const auto& field : schema->GetFieldIterable(parent)) {
    UnitedField*& known = united.byName[field.GetFieldName()];
    if (known == nullptr) known = &united.children.emplace_back(schema, &field, &owner);
    const std::string first = DescribeField(*known->schema, *known->field);
    if (const std::string second = DescribeField(*schema, field); second != first) {
      throw UsageError(Format("field '{}' has two types: ({}) in {}, and ({}) in {}", known->Name(), first,
                              *known->owner, second, owner));
    }
    MergeChildren(*known, schema, field, owner);
  }
}

void CopyUnited(UnitedField& united, FieldCopier::Id parent, FieldCopier& copier, std::size_t& columns) {
  const FieldCopier::Id id = copier.AddField(*united.schema, *united.field, parent);
  for (const auto& column : united.schema->GetColumnIterable(*united.field)) {
    copier.AddColumn(*united.schema, column, id);
    if (!column.IsAliasColumn()) united.columns.push_back(columns++);
  }
  for (UnitedField& child : united.children) CopyUnited(child, id, copier, columns);
}

/// The first column below `parent` that has a fixed number of elements for each value of its children.
std::optional<Tally> FindTally(const RNTupleDescriptor& schema, const RFieldDescriptor& parent) {
  for (const auto& field : schema.GetFieldIterable(parent)) {
    if (field.IsProjectedField()) continue;
    std::optional<Tally> tally = field.GetColumnCardinality() == 0 ? FindTally(schema, field) : Tally();
    if (!tally) continue;
    for (const auto& column : schema.GetColumnIterable(field)) {
      if (column.GetIndex() == 0) tally->columns.push_back(column.GetPhysicalId());
    }
    tally->repetitions *= RepetitionsOf(field);
    return tally;
  }
  return std::nullopt;
}

/// The one column of a top-level integer of this name.
const ROOT::RColumnDescriptor* FindCounter(const RNTupleDescriptor& schema, const std::string& name) {
  const auto id = schema.FindFieldId(name, schema.GetFieldZeroId());
  if (id == ROOT::kInvalidDescriptorId) return nullptr;
  const RFieldDescriptor& field = schema.GetFieldDescriptor(id);
  const bool isInteger = field.GetTypeName().starts_with("std::int") || field.GetTypeName().starts_with("std::uint");
  if (!isInteger || field.GetLogicalColumnIds().size() != 1) return nullptr;
  return &schema.GetColumnDescriptor(field.GetLogicalColumnIds().front());
}

/// A tree says it in the branch's title, as in "pt[n]/F", and NanoAOD with the name.
std::optional<std::string> CounterOf(const RNTupleDescriptor& schema, const RFieldDescriptor& field) {
  if (field.GetParentId() != schema.GetFieldZeroId() || !IsCollection(field) || field.IsProjectedField() ||
      field.GetLogicalColumnIds().size() != 1 || field.GetTypeName().empty() ||
      field.GetTypeName().starts_with("std::optional")) {
    return std::nullopt;
  }
  const std::string& name = field.GetFieldName();
  const std::string& title = field.GetFieldDescription();
  if (const std::size_t open = title.find('['); open != std::string::npos && title.find(' ') > open) {
    std::string named = title.substr(open + 1, title.find(']', open) - open - 1);
    if (FindCounter(schema, named) != nullptr) return named;
  }
  for (std::size_t end = name.size(); end != 0 && end != std::string::npos; end = name.rfind('_', end - 1)) {
    if (std::string named = "n" + name.substr(0, end); FindCounter(schema, named) != nullptr) return named;
  }
  return std::nullopt;
}

ROOT::ENTupleColumnType FirstColumnType(const RNTupleDescriptor& schema, const RFieldDescriptor& field) {
  return schema.GetColumnDescriptor(field.GetLogicalColumnIds().front()).GetType();
}

auto OffsetMaker(const ROOT::RColumnDescriptor& counter, ROOT::ENTupleColumnType type) {
  const std::shared_ptr<ROOT::Internal::RColumnElementBase> element =
      ROOT::Internal::RColumnElementBase::Generate(type);
  return [element, decode = MakeColumnDecoder(counter)](ByteView packed, std::uint32_t elements, std::uint64_t& end) {
    constexpr std::uint64_t kLongest = std::uint64_t{1} << 24U;
    std::vector<std::uint64_t> words(elements);
    decode(packed, elements, words.data());
    for (std::uint64_t& word : words) {
      if (word > kLongest) throw Error(Format("its counter has the value {}", static_cast<std::int64_t>(word)));
      word = end += word;
    }
    if (element->IsMappable()) return Bytes(reinterpret_cast<const char*>(words.data()), 8 * words.size());
    Bytes offsets(element->GetPackedSize(elements), '\0');
    element->Pack(offsets.data(), words.data(), elements);
    return offsets;
  };
}

class MemberMapper {
 public:
  explicit MemberMapper(const OwnedHeader& header) : schema_(DecodeHeader(header.header)), owner_(&header.owner) {}

  UnionMember Map(const UnitedField& top) {
    member_.columns.resize(schema_->GetNPhysicalColumns());
    MapChildren(top, schema_->GetFieldZero());
    return std::move(member_);
  }

 private:
  void MapChildren(const UnitedField& united, const RFieldDescriptor& parent) {
    std::map<std::string_view, const RFieldDescriptor*> own;
    for (const auto& field : schema_->GetFieldIterable(parent)) own[field.GetFieldName()] = &field;
    for (const UnitedField& child : united.children) {
      if (child.field->IsProjectedField()) continue;
      const auto found = own.find(child.field->GetFieldName());
      if (found == own.end()) {
        member_.late.push_back(MakeLate(child, parent));
        continue;
      }
      const RFieldDescriptor& field = *found->second;
      auto column = child.columns.begin();
      for (const auto& mine : schema_->GetColumnIterable(field)) member_.columns[mine.GetPhysicalId()] = *column++;
      if (const auto counter = CounterOf(*schema_, field); counter && FindTally(*schema_, field)) {
        member_.arrays[field.GetFieldName()] = {.counter = *counter,
                                                .offsets = static_cast<std::uint32_t>(field.GetLogicalColumnIds()[0]),
                                                .encoding = static_cast<int>(FirstColumnType(*schema_, field)),
                                                .items = *FindTally(*schema_, field)};
      }
      MapChildren(child, field);
    }
  }

  LateField MakeLate(const UnitedField& united, const RFieldDescriptor& parent) const {
    LateField late{.name = united.Name()};
    std::uint64_t repetitions = 1;
    for (const RFieldDescriptor* above = &parent; above->GetId() != schema_->GetFieldZeroId();
         above = &schema_->GetFieldDescriptor(above->GetParentId())) {
      if (const auto tally = FindTally(*schema_, *above)) {
        late.values = *tally;
        break;
      }
      if (above->GetColumnCardinality() > 0) Refuse(united, "the items there have no member that tells their number");
      repetitions *= RepetitionsOf(*above);
    }
    AddBlanks(united, repetitions, late.blanks);

    const auto name = CounterOf(*united.schema, *united.field);
    if (const ROOT::RColumnDescriptor* counter = name ? FindCounter(*schema_, *name) : nullptr) {
      const ROOT::ENTupleColumnType type = FirstColumnType(*united.schema, *united.field);
      late.counted = {.counter = *name,
                      .encoding = static_cast<int>(type),
                      .counterColumn = static_cast<std::uint32_t>(counter->GetPhysicalId()),
                      .counterBits = counter->GetBitsOnStorage(),
                      .makeOffsets = OffsetMaker(*counter, type)};
      AddBlanks(united.children.front(), 1, late.counted->items);
    }
    return late;
  }

  void AddBlanks(const UnitedField& united, std::uint64_t repetitions, std::vector<Blank>& blanks) const {
    const RFieldDescriptor& field = *united.field;
    repetitions *= RepetitionsOf(field);
    if (repetitions > 0 && field.GetStructure() == ROOT::ENTupleStructure::kVariant)
      Refuse(united, "a variant has none");
    if (repetitions > 0 && field.GetStructure() == ROOT::ENTupleStructure::kStreamer) {
      Refuse(united, "a streamed object has none");
    }
    auto id = united.columns.begin();
    for (const auto& column : united.schema->GetColumnIterable(field)) {
      const bool isUsed = column.GetRepresentationIndex() == 0;
      if (const auto range = column.GetValueRange(); range && range->fMin != 0 && isUsed && repetitions > 0) {
        Refuse(united, "its quantised range does not start at 0");
      }
      blanks.push_back({.column = *id++,
                        .bits = column.GetBitsOnStorage(),
                        .repetitions = column.GetIndex() == 0 ? repetitions : 0,
                        .isSuppressed = !isUsed});
    }
    for (const UnitedField& child : united.children) AddBlanks(child, united.columns.empty() ? repetitions : 0, blanks);
  }

  [[noreturn]] void Refuse(const UnitedField& united, std::string_view reason) const {
    throw UsageError(Format("field '{}' of {} cannot be given a zero in {}, as {}; give it to all writers",
                            united.Name(), *united.owner, *owner_, reason));
  }

  std::shared_ptr<const RNTupleDescriptor> schema_;
  const std::string* owner_;
  UnionMember member_;
};

}  // namespace

SchemaUnion UniteSchemas(std::span<const OwnedHeader> headers) {
  UnitedField top;
  for (const OwnedHeader& given : headers) {
    const auto schema = DecodeHeader(given.header);
    if (!top.schema) top.schema = schema;
    MergeChildren(top, schema, schema->GetFieldZero(), given.owner);
  }
  SchemaUnion united;
  FieldCopier copier(top.schema->GetName(), top.schema->GetDescription());
  for (const bool isProjected : {false, true}) {
    for (UnitedField& field : top.children) {
      if (field.field->IsProjectedField() == isProjected) CopyUnited(field, FieldCopier::kTop, copier, united.columns);
    }
  }
  united.header = copier.Header();
  for (const OwnedHeader& given : headers) united.members.push_back(MemberMapper(given).Map(top));
  return united;
}

}  // namespace sheaf::rootio

#include "sheaf/rootio/columnar_schema.hpp"

#include <ROOT/RColumnElementBase.hxx>
#include <ROOT/RNTupleDescriptor.hxx>
#include <bit>
#include <map>
#include <optional>
#include <typeindex>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/envelopes.hpp"

namespace sheaf::rootio {
namespace {

using Type = ROOT::ENTupleColumnType;
using Kind = FieldShape::Kind;
using Structure = ROOT::ENTupleStructure;

static_assert(sizeof(VariantChoice) == sizeof(ROOT::Internal::RColumnSwitch));

/// Nothing for a column that is not split.
std::optional<Transform> TransformOf(Type type) {
  switch (type) {
    case Type::kSplitIndex64:
    case Type::kSplitIndex32: return Transform::kDelta;
    case Type::kSplitInt64:
    case Type::kSplitInt32:
    case Type::kSplitInt16: return Transform::kZigzag;
    case Type::kSplitUInt64:
    case Type::kSplitUInt32:
    case Type::kSplitUInt16:
    case Type::kSplitReal64:
    case Type::kSplitReal32: return Transform::kNone;
    default: return std::nullopt;
  }
}

const std::map<std::string, std::type_index>& Numbers() {
  static const std::map<std::string, std::type_index> numbers{{"bool", typeid(bool)},
                                                              {"char", typeid(char)},
                                                              {"std::byte", typeid(std::byte)},
                                                              {"float", typeid(float)},
                                                              {"double", typeid(double)},
                                                              {"std::int8_t", typeid(std::int8_t)},
                                                              {"std::uint8_t", typeid(std::uint8_t)},
                                                              {"std::int16_t", typeid(std::int16_t)},
                                                              {"std::uint16_t", typeid(std::uint16_t)},
                                                              {"std::int32_t", typeid(std::int32_t)},
                                                              {"std::uint32_t", typeid(std::uint32_t)},
                                                              {"std::int64_t", typeid(std::int64_t)},
                                                              {"std::uint64_t", typeid(std::uint64_t)}};
  return numbers;
}

std::type_index TypeInMemory(const ROOT::RFieldDescriptor& field, Type column) {
  if (const auto number = Numbers().find(field.GetTypeName()); number != Numbers().end()) return number->second;
  switch (column) {
    case Type::kSplitIndex64:
    case Type::kSplitIndex32:
    case Type::kIndex64:
    case Type::kIndex32: return typeid(ROOT::Internal::RColumnIndex);
    case Type::kSwitch: return typeid(ROOT::Internal::RColumnSwitch);
    case Type::kBit: return typeid(bool);
    case Type::kChar: return typeid(char);
    case Type::kByte: return typeid(std::byte);
    default: throw UsageError(Format("field '{}' has the unknown type {}", field.GetFieldName(), field.GetTypeName()));
  }
}

ColumnCoding CodingOf(const ROOT::RColumnDescriptor& column, std::type_index inMemory) {
  const std::shared_ptr<ROOT::Internal::RColumnElementBase> element =
      ROOT::Internal::GenerateColumnElement(inMemory, column.GetType());
  element->SetBitsOnStorage(column.GetBitsOnStorage());
  if (const auto range = column.GetValueRange()) element->SetValueRange(range->fMin, range->fMax);
  const std::optional<Transform> transform = TransformOf(column.GetType());
  ColumnCoding coding{.elementSize = element->GetSize(),
                      .bits = column.GetBitsOnStorage(),
                      .holdsOffsets = inMemory == typeid(ROOT::Internal::RColumnIndex),
                      .holdsChoices = inMemory == typeid(ROOT::Internal::RColumnSwitch),
                      .transform = transform.value_or(Transform::kNone)};
  coding.isSplit = transform && coding.bits == 8 * coding.elementSize && std::endian::native == std::endian::little;
  if (!coding.isSplit && !element->IsMappable()) {
    coding.pack = [element](char* to, const void* from, std::size_t elements) { element->Pack(to, from, elements); };
  }
  return coding;
}

void MarkItems(FieldShape& shape) {
  for (FieldShape& child : shape.children) {
    child.isInCollection = shape.isInCollection || shape.kind != Kind::kGroup;
    MarkItems(child);
  }
}

class ShapeBuilder {
 public:
  explicit ShapeBuilder(const ROOT::RNTupleDescriptor& schema) : schema_(&schema) {}

  void AddChildren(const ROOT::RFieldDescriptor& field, FieldShape& shape) const {
    for (const auto& child : schema_->GetFieldIterable(field)) {
      if (child.IsProjectedField()) continue;
      const bool isItem = child.GetFieldName() == "_0" && field.GetStructure() != Structure::kRecord &&
                          field.GetStructure() != Structure::kVariant;
      const std::string own = Format("{}{}{}", shape.name, shape.name.empty() ? "" : ".", child.GetFieldName());
      shape.children.push_back(ShapeOf(child, isItem ? shape.name : own));
    }
  }

 private:
  FieldShape ShapeOf(const ROOT::RFieldDescriptor& field, const std::string& name) const {
    const std::string& type = field.GetTypeName();
    const std::size_t columns = field.GetLogicalColumnIds().size();
    const bool isOptional = type.starts_with("std::optional<") || type.starts_with("std::unique_ptr<") ||
                            field.GetTypeAlias() == kUntypedOptional;
    const bool isSequence =
        isOptional || type.empty() || type.starts_with("std::vector<") || type.starts_with("ROOT::VecOps::RVec<");
    FieldShape shape{
        .name = name, .repetitions = std::max<std::uint64_t>(1, field.GetNRepetitions()), .isOptional = isOptional};
    if (Numbers().contains(type) && columns == 1) return Number(field, 0, name, type);
    if (field.GetStructure() == Structure::kVariant && columns == 1) {
      AddChildren(field, shape);
      shape.kind = Kind::kVariant;
      shape.type = "std::int8_t";
      shape.column = ColumnOf(field, 0);
      return shape;
    }
    if (type == "std::string" && columns == 2) {
      shape.children.push_back(Number(field, 1, name, "char"));
    } else if (field.GetStructure() == Structure::kCollection ? isSequence && columns == 1 : columns == 0) {
      AddChildren(field, shape);
    } else {
      throw UsageError(Format(
          "field '{}' of type {} cannot be filled by batches, which take numbers, strings, vectors, arrays, records, "
          "optionals and variants with one column representation",
          name, type));
    }
    if (columns == 0) return shape;
    shape.kind = Kind::kCollection;
    shape.column = ColumnOf(field, 0);
    return shape;
  }

  FieldShape Number(const ROOT::RFieldDescriptor& field, std::size_t index, const std::string& name,
                    const std::string& type) const {
    return {.kind = Kind::kNumber, .name = name, .type = type, .column = ColumnOf(field, index)};
  }

  std::uint32_t ColumnOf(const ROOT::RFieldDescriptor& field, std::size_t index) const {
    return schema_->GetColumnDescriptor(field.GetLogicalColumnIds()[index]).GetPhysicalId();
  }

  const ROOT::RNTupleDescriptor* schema_;
};

std::vector<ColumnCoding> CodingsOf(const ROOT::RNTupleDescriptor& schema) {
  std::vector<ColumnCoding> codings;
  for (std::size_t id = 0; id < schema.GetNPhysicalColumns(); ++id) {
    const auto& column = schema.GetColumnDescriptor(id);
    codings.push_back(CodingOf(column, TypeInMemory(schema.GetFieldDescriptor(column.GetFieldId()), column.GetType())));
  }
  return codings;
}

}  // namespace

std::vector<std::uint8_t> CountPlanes(ByteView header) {
  const auto schema = DecodeHeader(header);
  std::vector<std::uint8_t> planes(schema->GetNPhysicalColumns());
  for (std::size_t id = 0; id < planes.size(); ++id) {
    const auto& column = schema->GetColumnDescriptor(id);
    planes[id] = TransformOf(column.GetType()) ? column.GetBitsOnStorage() / 8 : 1;
  }
  return planes;
}

std::vector<ColumnCoding> CodingsOf(ByteView header) { return CodingsOf(*DecodeHeader(header)); }

ColumnarSchema MakeColumnarSchema(ByteView header) {
  const auto schema = DecodeHeader(header);
  ColumnarSchema columnar;
  ShapeBuilder(*schema).AddChildren(schema->GetFieldZero(), columnar.top);
  MarkItems(columnar.top);
  columnar.columns = CodingsOf(*schema);
  return columnar;
}

}  // namespace sheaf::rootio

#include "sheaf/rootio/plain_header.hpp"

#include <array>
#include <bit>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/columnar_schema.hpp"
#include "sheaf/rootio/field_copier.hpp"

namespace sheaf::rootio {
namespace {

std::string NameOfNumber(const NumberType& number) {
  if (number.kind == NumberType::Kind::kBool) return "bool";
  if (number.kind == NumberType::Kind::kReal) return number.size == 4 ? "float" : "double";
  return Format("std::{}int{}_t", number.kind == NumberType::Kind::kUnsigned ? "u" : "", 8 * number.size);
}

ROOT::ENTupleColumnType ColumnOfNumber(const NumberType& number, bool isSplit) {
  using enum ROOT::ENTupleColumnType;
  if (number.kind == NumberType::Kind::kBool) return kBit;
  if (number.kind == NumberType::Kind::kReal) {
    if (number.min < number.max) return kReal32Quant;
    if (number.bits > 0 && number.bits < 32) return kReal32Trunc;
    if (number.size == 4 || number.bits == 32) return isSplit ? kSplitReal32 : kReal32;
    return isSplit ? kSplitReal64 : kReal64;
  }
  constexpr std::array kIntegers{
      std::array{kInt8, kInt16, kInt32, kInt64}, std::array{kInt8, kSplitInt16, kSplitInt32, kSplitInt64},
      std::array{kUInt8, kUInt16, kUInt32, kUInt64}, std::array{kUInt8, kSplitUInt16, kSplitUInt32, kSplitUInt64}};
  const std::size_t row = (number.kind == NumberType::Kind::kUnsigned ? 2 : 0) + (isSplit ? 1 : 0);
  return kIntegers.at(row).at(std::countr_zero(number.size));
}

template <typename Structure>
Structure PlainStructure() {
  if constexpr (requires { Structure::kPlain; }) {
    return Structure::kPlain;
  } else {
    return Structure::kLeaf;
  }
}

void AddPlainField(FieldCopier& header, const PlainField& field, const std::string& name, FieldCopier::Id parent,
                   bool isSplit) {
  using enum PlainField::Kind;
  using Column = ROOT::ENTupleColumnType;
  const std::string type = field.TypeName();
  const bool isRecord = field.kind == kRecord || field.kind == kPair;
  const bool isCollection = field.kind == kVector || field.kind == kRVec || field.kind == kOptional;
  ROOT::Internal::RFieldDescriptorBuilder builder;
  builder.FieldName(name).FieldDescription(field.description).TypeName(type).NRepetitions(field.repetitions);
  builder.Structure(PlainStructure<ROOT::ENTupleStructure>());
  if (isRecord) builder.Structure(ROOT::ENTupleStructure::kRecord);
  if (isCollection) builder.Structure(ROOT::ENTupleStructure::kCollection);
  if (field.kind == kOptional && type.empty()) builder.TypeAlias(kUntypedOptional);
  const FieldCopier::Id id = header.AddField(std::move(builder), parent);

  if (isCollection || field.kind == kString)
    header.AddColumn(isSplit ? Column::kSplitIndex64 : Column::kIndex64, 0, id);
  if (field.kind == kString) header.AddColumn(Column::kChar, 1, id);
  if (field.kind == kBitset) header.AddColumn(Column::kBit, 0, id);
  if (field.kind == kNumber) {
    const NumberType& number = field.number;
    const auto range = number.min < number.max ? std::optional(std::pair(number.min, number.max)) : std::nullopt;
    header.AddColumn(ColumnOfNumber(number, isSplit), 0, id, number.bits, range);
  }
  for (std::size_t i = 0; i < field.children.size(); ++i) {
    const PlainField& child = field.children[i];
    AddPlainField(header, child, isRecord && type.empty() ? child.name : Format("_{}", i), id, isSplit);
  }
}

}  // namespace

std::string PlainField::TypeName() const {
  if (kind == Kind::kRecord || (kind == Kind::kPair && children.size() != 2)) return {};
  std::string items;
  for (const PlainField& child : children) {
    const std::string item = child.TypeName();
    if (item.empty()) return {};
    items += (items.empty() ? "" : ",") + item;
  }
  switch (kind) {
    case Kind::kString: return "std::string";
    case Kind::kBitset: return Format("std::bitset<{}>", repetitions);
    case Kind::kArray: return Format("std::array<{},{}>", items, repetitions);
    case Kind::kVector: return Format("std::vector<{}>", items);
    case Kind::kRVec: return Format("ROOT::VecOps::RVec<{}>", items);
    case Kind::kOptional: return Format("std::optional<{}>", items);
    case Kind::kPair: return Format("std::pair<{}>", items);
    default: return NameOfNumber(number);
  }
}

Bytes MakePlainHeader(const std::string& name, const PlainField& top, bool isCompressed) {
  FieldCopier header(name, top.description);
  for (const PlainField& field : top.children)
    AddPlainField(header, field, field.name, FieldCopier::kTop, isCompressed);
  return header.Header();
}

}  // namespace sheaf::rootio

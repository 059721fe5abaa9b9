#include "sheaf/bindings/fields.hpp"

#include <ROOT/RField.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <map>
#include <string>
#include <vector>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/rootio/batch_field.hpp"

namespace sheaf::bindings {
namespace {

template <typename Real>
void SetPrecision(ROOT::RField<Real>& field, const FieldEntry& entry) {
  const std::string_view precision = entry.precision;
  if (precision == "half") field.SetHalfPrecision();
  if (precision == "truncated") field.SetTruncated(entry.bits);
  if (precision != "quantized") return;
  const std::pair<Real, Real> range(entry.low, entry.high);
  if constexpr (requires { field.SetQuantized(entry.bits, range); }) {
    field.SetQuantized(entry.bits, range);
  } else {
    field.SetQuantized(range.first, range.second, entry.bits);
  }
}

/// ROOT would parse the name of a type with the interpreter's help, which another thread may just be loading.
template <typename First, typename... Others>
std::unique_ptr<ROOT::RFieldBase> MakeLeaf(const FieldEntry& entry) {
  if (ROOT::RField<First>::TypeName() == entry.type) {
    auto field = std::make_unique<ROOT::RField<First>>(entry.name);
    if constexpr (std::is_floating_point_v<First>) SetPrecision(*field, entry);
    return field;
  }
  if constexpr (sizeof...(Others) > 0) return MakeLeaf<Others...>(entry);
  throw UsageError(Format("field '{}' has the unknown type {}", entry.name, entry.type));
}

std::unique_ptr<ROOT::RFieldBase> NextField(const FieldEntry*& next) {
  using Kind = rootio::BatchFieldShape::Kind;
  static const std::map<std::string_view, Kind> kKinds{{"record", Kind::kRecord},   {"tuple", Kind::kRecord},
                                                       {"list", Kind::kCollection}, {"optional", Kind::kOptional},
                                                       {"array", Kind::kArray},     {"variant", Kind::kVariant}};
  const FieldEntry& entry = *next++;
  std::unique_ptr<ROOT::RFieldBase> field;
  if (const auto kind = kKinds.find(entry.kind); kind != kKinds.end()) {
    std::vector<std::unique_ptr<ROOT::RFieldBase>> children(entry.members);
    for (auto& child : children) child = NextField(next);
    field = rootio::MakeBatchField(entry.name, {.kind = kind->second, .type = entry.type, .repetitions = entry.size},
                                   std::move(children));
  } else {
    field = MakeLeaf<float, double, bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                     std::uint32_t, std::int64_t, std::uint64_t, std::string>(entry);
  }
  field->SetDescription(entry.description);
  return field;
}

}  // namespace

std::unique_ptr<ROOT::RNTupleModel> ModelOf(const FieldEntry* fields, int count) {
  auto model = ROOT::RNTupleModel::CreateBare();
  for (const FieldEntry* next = fields; next != fields + count;) model->AddField(NextField(next));
  return model;
}

}  // namespace sheaf::bindings

#include "sheaf/bindings/fields.hpp"

#include <ROOT/RField.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <string>
#include <vector>

#include "sheaf/rootio/columnar_schema.hpp"
#include "sheaf/rootio/objects.hpp"

namespace sheaf::bindings {
namespace {

/// ROOT lets only a field's own class set these.
struct TypeAccess : ROOT::RFieldBase {
  static constexpr auto kAlias = &TypeAccess::fTypeAlias;
};

/// ROOT's own array takes its name from its items' type. This one is filled by batches only, so it has no values.
class UntypedArray final : public ROOT::RFieldBase {
 public:
  UntypedArray(std::string_view name, std::unique_ptr<ROOT::RFieldBase> item, std::size_t size)
      : RFieldBase(name, "", ROOT::RField<bool>("plain").GetStructure(), false, size) {
    Attach(std::move(item));
  }
  std::size_t GetValueSize() const override { return 1; }
  std::size_t GetAlignment() const override { return 1; }

 protected:
  std::unique_ptr<ROOT::RFieldBase> CloneImpl(std::string_view name) const override {
    return std::make_unique<UntypedArray>(name, GetConstSubfields().front()->Clone("_0"), GetNRepetitions());
  }
  void ConstructValue(void* /*where*/) const override {}
};

template <typename Real>
void SetPrecision(ROOT::RFieldBase& any, const FieldEntry& entry) {
  auto* field = dynamic_cast<ROOT::RField<Real>*>(&any);
  if (field == nullptr) return;
  const std::string_view precision = entry.precision;
  if (precision == "half") field->SetHalfPrecision();
  if (precision == "truncated") field->SetTruncated(entry.bits);
  if (precision != "quantized") return;
  const std::pair<Real, Real> range(entry.low, entry.high);
  if constexpr (requires { field->SetQuantized(entry.bits, range); }) {
    field->SetQuantized(entry.bits, range);
  } else {
    field->SetQuantized(range.first, range.second, entry.bits);
  }
}

/// Passes over the entries of a typed field and of all within it.
void Refine(ROOT::RFieldBase& field, const FieldEntry*& next) {
  const FieldEntry& entry = *next++;
  field.SetDescription(entry.description);
  SetPrecision<float>(field, entry);
  SetPrecision<double>(field, entry);
  for (std::uint64_t i = 0; i < entry.members; ++i) Refine(*field.GetMutableSubfields().at(i), next);
}

std::unique_ptr<ROOT::RFieldBase> NextField(const FieldEntry*& next) {
  const FieldEntry& entry = *next;
  const std::string type = entry.type;
  std::unique_ptr<ROOT::RFieldBase> field;
  if (type == "list" || type == "optional") {
    field = ROOT::RVectorField::CreateUntyped(entry.name, NextField(++next));
    if (type == "optional") (*field).*TypeAccess::kAlias = rootio::kUntypedOptional;
  } else if (type == "array") {
    field = std::make_unique<UntypedArray>(entry.name, NextField(++next), entry.size);
  } else if (type == "record" || type == "variant") {
    std::vector<std::unique_ptr<ROOT::RFieldBase>> members(next++->members);
    for (auto& member : members) member = NextField(next);
    if (type == "record") {
      field = std::make_unique<ROOT::RRecordField>(entry.name, std::move(members));
    } else {
      field = std::make_unique<ROOT::RVariantField>(entry.name, std::move(members));
    }
  } else {
    if (type.find("std::tuple<") != std::string::npos) rootio::Initialize();  // ROOT asks it for the members' offsets.
    field = ROOT::RFieldBase::Create(entry.name, type).Unwrap();
    Refine(*field, next);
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

#include "sheaf/rootio/batch_field.hpp"

#include <ROOT/RField.hxx>

#include "sheaf/rootio/columnar_schema.hpp"

namespace sheaf::rootio {
namespace {

class BatchField final : public ROOT::RFieldBase {
 public:
  BatchField(std::string_view name, const BatchFieldShape& shape, std::vector<std::unique_ptr<RFieldBase>> children)
      : RFieldBase(name, shape.type, StructureOf(shape.kind), false, shape.repetitions), shape_(shape) {
    if (shape.kind == Form::kOptional && shape.type.empty()) fTypeAlias = kUntypedOptional;
    for (auto& child : children) Attach(std::move(child));
  }

  std::size_t GetValueSize() const override { return 1; }
  std::size_t GetAlignment() const override { return 1; }

 protected:
  std::unique_ptr<RFieldBase> CloneImpl(std::string_view name) const override {
    std::vector<std::unique_ptr<RFieldBase>> children;
    for (const RFieldBase* child : GetConstSubfields()) children.push_back(child->Clone(child->GetFieldName()));
    return std::make_unique<BatchField>(name, shape_, std::move(children));
  }

  void ConstructValue(void* /*where*/) const override {}

  const RColumnRepresentations& GetColumnRepresentations() const override {
    using enum ROOT::ENTupleColumnType;
    static const RColumnRepresentations kOffsets({{kSplitIndex64}, {kIndex64}}, {});
    static const RColumnRepresentations kChoices({{kSwitch}}, {});
    if (GetStructure() == ROOT::ENTupleStructure::kCollection) return kOffsets;
    return shape_.kind == Form::kVariant ? kChoices : RFieldBase::GetColumnRepresentations();
  }

  using RFieldBase::GenerateColumns;
  void GenerateColumns() override {
    if (GetStructure() == ROOT::ENTupleStructure::kCollection) GenerateColumnsImpl<ROOT::Internal::RColumnIndex>();
    if (shape_.kind == Form::kVariant) GenerateColumnsImpl<ROOT::Internal::RColumnSwitch>();
  }

 private:
  using Form = BatchFieldShape::Kind;

  static ROOT::ENTupleStructure StructureOf(Form kind) {
    switch (kind) {
      case Form::kRecord: return ROOT::ENTupleStructure::kRecord;
      case Form::kVariant: return ROOT::ENTupleStructure::kVariant;
      case Form::kArray: return ROOT::RField<bool>("plain").GetStructure();  // Its name differs between versions.
      default: return ROOT::ENTupleStructure::kCollection;
    }
  }

  BatchFieldShape shape_;
};

}  // namespace

std::unique_ptr<ROOT::RFieldBase> MakeBatchField(const std::string& name, const BatchFieldShape& shape,
                                                 std::vector<std::unique_ptr<ROOT::RFieldBase>> children) {
  return std::make_unique<BatchField>(name, shape, std::move(children));
}

}  // namespace sheaf::rootio

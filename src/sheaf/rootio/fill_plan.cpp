#include "sheaf/rootio/fill_plan.hpp"

#include <ROOT/RField.hxx>
#include <memory>

namespace sheaf::rootio {
namespace {

template <typename... Fields>
bool IsAnyOf(const ROOT::RFieldBase& field) {
  return ((dynamic_cast<const Fields*>(&field) != nullptr) || ...);
}

class Planner {
 public:
  using Step = FillStep::Kind;

  explicit Planner(const FirstColumns& columns) : columns_(&columns) {}

  void Add(ROOT::RFieldBase& field, std::size_t offset, std::vector<FillStep>& steps) const {
    FillStep step{.kind = Step::kField, .offset = offset, .field = &field};
    if (columns_->contains(&field)) {
      step.column = columns_->at(&field).column;
      step.packedSize = columns_->at(&field).packedSize;
    }
    if (field.GetColumnRepresentatives().size() > 1) {
      // ROOT's field knows which is in use.
    } else if (field.IsSimple()) {
      step.kind = Step::kValues;
      step.size = field.GetValueSize();
    } else if (IsAnyOf<ROOT::RClassField, ROOT::RRecordField, ROOT::REnumField, ROOT::RAtomicField>(field)) {
      AddMembers(field, offset, steps);
      return;
    } else if (IsAnyOf<ROOT::RField<std::string>>(field)) {
      step.kind = Step::kString;
      step.size = 1;
      step.items = {{.kind = Step::kValues, .column = step.column + 1, .size = 1, .packedSize = 1}};
    } else if (IsAnyOf<ROOT::RArrayField, ROOT::RVectorField, ROOT::RRVecField, ROOT::RField<std::vector<bool>>>(
                   field)) {
      step = WithItems(field, step);
    }
    steps.push_back(std::move(step));
  }

 private:
  void AddMembers(ROOT::RFieldBase& field, std::size_t offset, std::vector<FillStep>& steps) const {
    // ROOT tells where members lie only for a value. This one is never read.
    const auto room = std::make_shared_for_overwrite<char[]>(field.GetValueSize() + 1);  // NOLINT(*-avoid-c-arrays)
    const auto members = field.SplitValue(field.BindValue({room, room.get()}));
    const auto fields = field.GetMutableSubfields();
    for (std::size_t i = 0; i < fields.size(); ++i) {
      Add(*fields[i], offset + (static_cast<const char*>(members.at(i).GetPtr<void>().get()) - room.get()), steps);
    }
  }

  FillStep WithItems(ROOT::RFieldBase& field, const FillStep& byRoot) const {
    ROOT::RFieldBase& item = *field.GetMutableSubfields().front();
    FillStep step = byRoot;
    step.size = item.GetValueSize();
    if (step.size == 0) return byRoot;
    Add(item, 0, step.items);
    if (IsAnyOf<ROOT::RArrayField>(field)) {
      step.kind = Step::kArray;
      step.count = field.GetNRepetitions();
      if (step.items.size() != 1 || step.items[0].kind != Step::kValues || step.items[0].size != step.size) return step;
      return {.kind = Step::kValues,
              .column = step.items[0].column,
              .offset = step.offset,
              .size = step.count * step.size,
              .packedSize = step.count * step.items[0].packedSize};
    }
    step.kind = Step::kBits;
    if (IsAnyOf<ROOT::RVectorField>(field)) step.kind = Step::kVector;
    if (IsAnyOf<ROOT::RRVecField>(field)) step.kind = Step::kRVec;
    return step;
  }

  const FirstColumns* columns_;
};

}  // namespace

std::vector<FillStep> PlanField(ROOT::RFieldBase& field, const FirstColumns& columns) {
  std::vector<FillStep> steps;
  Planner(columns).Add(field, 0, steps);
  return steps;
}

}  // namespace sheaf::rootio

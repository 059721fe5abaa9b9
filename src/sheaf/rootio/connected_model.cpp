#include "sheaf/rootio/connected_model.hpp"

#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/sink.hpp"
#include "sheaf/rootio/write_options.hpp"

namespace sheaf::rootio {
namespace {

// ROOT's accessors count a reference or compare a type, which takes longer than filling. An explicit instantiation
// may name a private member.
const void* AddressOf(const ROOT::RFieldBase::RValue& value);
template <auto kMember>
struct AddressMember {
  friend const void* AddressOf(const ROOT::RFieldBase::RValue& value) { return (value.*kMember).get(); }
};
template struct AddressMember<&ROOT::RFieldBase::RValue::fObjPtr>;

struct Appending : ROOT::RFieldBase {
  using RFieldBase::CallAppendOn;
};

ROOT::RFieldBase& FindField(ROOT::RNTupleModel& model, const std::string& name) {
  for (ROOT::RFieldBase& field : ROOT::Internal::GetFieldZeroOfModel(model)) {
    if (field.GetQualifiedFieldName() == name) return field;
  }
  throw UsageError(Format("the model has no field '{}'", name));
}

[[noreturn]] void ThrowUnbound(const ROOT::RFieldBase::RValue& value) {
  throw UsageError(Format("the entry has no value for '{}'; bind one", value.GetField().GetFieldName()));
}

}  // namespace

ConnectedModel::ConnectedModel(const ROOT::RNTupleModel& model, const FillSettings& settings, ElementReceiver& receiver)
    : sink_(std::make_unique<Sink>(ToRootOptions(settings, model), receiver)), model_(model.Clone()) {
  model_->Freeze();
  sink_->Init(*model_);
}

ConnectedModel::~ConnectedModel() = default;

std::vector<std::vector<FillStep>> ConnectedModel::Plan() const {
  std::vector<std::vector<FillStep>> plan;
  for (ROOT::RFieldBase* field : ROOT::Internal::GetFieldZeroOfModel(*model_).GetMutableSubfields()) {
    plan.push_back(PlanField(*field, sink_->Columns()));
  }
  return plan;
}

void ConnectedModel::Locate(const ROOT::REntry& entry, std::span<const char*> values) const {
  if (entry.GetModelId() != model_->GetModelId()) [[unlikely]] {
    throw UsageError("the entry belongs to another writer or model; use this writer's CreateEntry");
  }
  auto next = values.begin();
  for (const ROOT::RFieldBase::RValue& value : entry) {
    const void* address = AddressOf(value);
    if (address == nullptr) [[unlikely]]
      ThrowUnbound(value);
    *next++ = static_cast<const char*>(address);
  }
}

std::size_t ConnectedModel::Append(ROOT::RFieldBase& field, const void* value) {
  return Appending::CallAppendOn(field, value);
}

const TypeSet& ConnectedModel::Flush() {
  for (ROOT::RFieldBase& field : ROOT::Internal::GetFieldZeroOfModel(*model_)) {
    ROOT::Internal::CallCommitClusterOnField(field);
  }
  // Streamer fields tell which classes they have met only when the dataset is committed, but a cluster must be
  // readable after a crash. Committing stores nothing here, so it can be done after every cluster.
  sink_->CommitDataset();
  return sink_->StreamedTypes();
}

void ConnectedModel::RequireRepresentation(const std::string& field, std::uint16_t index) const {
  const std::size_t count = FindField(*model_, field).GetColumnRepresentatives().size();
  if (count < 2 || index >= count) {
    throw UsageError(
        Format("field '{}' has no column representation {} to switch to; see SetColumnRepresentatives", field, index));
  }
}

void ConnectedModel::SetRepresentation(const std::string& field, std::uint16_t index) {
  ROOT::Internal::RFieldRepresentationModifier::SetPrimaryColumnRepresentation(FindField(*model_, field), index);
}

}  // namespace sheaf::rootio

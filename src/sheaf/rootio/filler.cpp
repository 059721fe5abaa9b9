#include "sheaf/rootio/filler.hpp"

#include <TClass.h>
#include <TMemFile.h>

#include <ROOT/RField.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/RPageStorageFile.hxx>
#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/sink.hpp"
#include "sheaf/rootio/types.hpp"
#include "sheaf/rootio/write_options.hpp"

namespace sheaf::rootio {
namespace {

const TClass* ClassOf(const ROOT::RFieldBase& field) {
  if (const auto* split = dynamic_cast<const ROOT::RClassField*>(&field)) return split->GetClass();
  if (const auto* streamed = dynamic_cast<const ROOT::RStreamerField*>(&field)) return streamed->GetClass();
#ifdef SHEAF_ROOT_HAS_SOA
  if (const auto* soa = dynamic_cast<const ROOT::Experimental::RSoAField*>(&field)) return soa->GetSoAClass();
#endif
  return nullptr;
}

/// Has ROOT's own sink describe the model, in a file that is dropped, so the header is what this ROOT would write.
Bytes HeaderOf(const std::string& name, const ROOT::RNTupleModel& model, FillSettings settings) {
  settings.openBytes = 0;  // Whether the columns fit a limit is judged from the schema.
  // The header only tells whether there is compression, and the sink compresses it.
  if (settings.compression != 0)
    settings.compression = ROOT::CompressionSettings(ROOT::RCompressionSetting::EAlgorithm::kLZ4, 1);
  const TDirectory::TContext keepsCurrentDirectory;
  TMemFile dropped("unstored", "RECREATE", "", 0, 16 * kKiB);
  ROOT::Internal::RPageSinkFile sink(name, dropped, ToRootOptions(settings, model));
  const auto connected = model.Clone();  // Its pages go back to the sink, so it is destroyed first.
  connected->Freeze();
  sink.Init(*connected);
  return EncodeHeader(sink.GetDescriptor());
}

}  // namespace

Schema MakeSchema(const std::string& name, const ROOT::RNTupleModel& model, const FillSettings& settings) {
  if (!model.GetRegisteredSubfieldNames().empty()) {
    throw UsageError(Format("the model of '{}' has registered subfields, which are for reading only", name));
  }
  Schema schema;
  for (const ROOT::RFieldBase& field : model.GetConstFieldZero()) {
    if ((field.GetTraits() & ROOT::RFieldBase::kTraitEmulatedField) != 0) {
      throw UsageError(Format("field '{}' has type {}, which has no dictionary; load its library",
                              field.GetQualifiedFieldName(), field.GetTypeName()));
    }
    if (const TClass* type = ClassOf(field)) AddClass(schema.types, *type);
  }

  schema.header = HeaderOf(name, model, settings);
  return schema;
}

Filler::Filler(const ROOT::RNTupleModel& model, const FillSettings& settings, PageReceiver& receiver) {
  auto clone = model.Clone();
  auto sink = std::make_unique<Sink>(ToRootOptions(settings, model), receiver);
  model_ = clone.get();
  sink_ = sink.get();
  writer_ = ROOT::Internal::CreateRNTupleWriter(std::move(clone), std::move(sink));
}

Filler::~Filler() { sink_->Disconnect(); }

const ROOT::RNTupleModel& Filler::Model() const { return *model_; }

std::unique_ptr<ROOT::REntry> Filler::CreateEntry() const { return writer_->CreateEntry(); }

void Filler::FlushCluster() { writer_->FlushCluster(); }

void Filler::Divert(ElementReceiver& elements) {
  FlushCluster();
  sink_->Divert(elements);
}

void Filler::SetRepresentation(const std::string& field, std::uint16_t index) {
  auto& top = ROOT::Internal::GetFieldZeroOfModel(*model_);
  // NOLINTNEXTLINE(modernize-use-ranges): ROOT's iterators need not satisfy the concepts.
  const auto found = std::find_if(top.begin(), top.end(), [&](const ROOT::RFieldBase& candidate) {
    return candidate.GetQualifiedFieldName() == field;
  });
  if (found == top.end()) throw UsageError(Format("the model has no field '{}'", field));
  const std::size_t count = found->GetColumnRepresentatives().size();
  if (count < 2 || index >= count) {
    throw UsageError(
        Format("field '{}' has no column representation {} to switch to; see SetColumnRepresentatives", field, index));
  }
  FlushCluster();
  ROOT::Internal::RFieldRepresentationModifier::SetPrimaryColumnRepresentation(*found, index);
}

}  // namespace sheaf::rootio

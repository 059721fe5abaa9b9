#include "sheaf/rootio/filler.hpp"

#include <TClass.h>

#include <ROOT/RField.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RPageStorageFile.hxx>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/features.hpp"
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
  ROOT::RNTupleWriteOptions options = ToRootOptions(settings, model);
  options.SetWriteBufferSize(16 * kKiB);
  ROOT::Internal::RPageSinkFile sink(name, "/dev/null", options);  // A TMemFile would load the interpreter.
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

}  // namespace sheaf::rootio

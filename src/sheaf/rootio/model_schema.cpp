#include "sheaf/rootio/model_schema.hpp"

#include <TClass.h>

#include <ROOT/RField.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RPageStorage.hxx>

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

/// Describes a model as ROOT's sink for files does, and stores nothing. That one would load the interpreter.
class DescribingSink final : public ROOT::Internal::RPagePersistentSink {
 public:
  using RPagePersistentSink::RPagePersistentSink;

#ifdef SHEAF_ROOT_WRITES_ATTRIBUTES
  std::unique_ptr<RPageSink> CloneAsHidden(std::string_view name,
                                           const ROOT::RNTupleWriteOptions& options) const override {
    return std::make_unique<DescribingSink>(name, options);
  }
#endif

 protected:
  using Committed = decltype(std::declval<RPageSink>().CommitDataset());
  using RPagePersistentSink::CommitDatasetImpl;
  using RPagePersistentSink::InitImpl;

  void InitImpl(unsigned char* /*header*/, std::uint32_t /*size*/) override {}
  // NOLINTNEXTLINE(*-use-override, *-missing-override): ROOT after 6.40 has none.
  ROOT::RNTupleLocator CommitPageImpl(ColumnHandle_t /*column*/, const ROOT::Internal::RPage& /*page*/) { return {}; }
  ROOT::RNTupleLocator CommitSealedPageImpl(ROOT::DescriptorId_t /*column*/, const RSealedPage& /*page*/) override {
    return {};
  }
  std::uint64_t StageClusterImpl() override { return 0; }
  ROOT::RNTupleLocator CommitClusterGroupImpl(unsigned char* /*list*/, std::uint32_t /*size*/) override { return {}; }
  // NOLINTNEXTLINE(modernize-return-braced-init-list): it is void before ROOT 6.40.
  Committed CommitDatasetImpl(unsigned char* /*footer*/, std::uint32_t /*size*/) override { return Committed(); }
};

/// The header that this ROOT would write.
Bytes HeaderOf(const std::string& name, const ROOT::RNTupleModel& model, FillSettings settings) {
  settings.openBytes = 0;  // Whether the columns fit a limit is judged from the schema.
  DescribingSink sink(name, ToRootOptions(settings, model));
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

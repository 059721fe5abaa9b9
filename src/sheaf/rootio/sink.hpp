#pragma once

#include <ROOT/RPageStorage.hxx>

#include "sheaf/base/columns.hpp"
#include "sheaf/base/pages.hpp"
#include "sheaf/rootio/series.hpp"

namespace sheaf::rootio {

/// The one page sink. ROOT's base class derives the schema and connects the fields; pages go straight to a
/// PageReceiver. Nothing else that ROOT wants stored is kept: the footer is built from the cluster records.
class Sink final : public ROOT::Internal::RPagePersistentSink {
 public:
  Sink(std::string_view name, const ROOT::RNTupleWriteOptions& options, PageReceiver* receiver)
      : RPagePersistentSink(name, options), receiver_(receiver) {}

  /// The header envelope, once the sink has been given a model.
  const Bytes& Header() const { return header_; }
  /// From now on, passes on elements instead of pages. Call it between clusters.
  void Divert(ElementReceiver& elements) { elements_ = &elements; }
  /// Drops whatever ROOT commits from now on.
  void Disconnect() { receiver_ = nullptr; }

  void UpdateSchema(const ROOT::Internal::RNTupleModelChangeset& changeset, ROOT::NTupleSize_t firstEntry) override;
  std::uint64_t CommitCluster(ROOT::NTupleSize_t entries) override;
#if SHEAF_ROOT_640
  std::unique_ptr<RPageSink> CloneAsHidden(std::string_view /*name*/,
                                           const ROOT::RNTupleWriteOptions& /*options*/) const override {
    throw UsageError("sheaf does not write RNTuple attribute sets");
  }
#endif

 protected:
  using RPagePersistentSink::CommitDatasetImpl;
  using RPagePersistentSink::InitImpl;

  void InitImpl(unsigned char* header, std::uint32_t length) override;
  ROOT::RNTupleLocator CommitPageImpl(ColumnHandle_t column, const ROOT::Internal::RPage& page) override;
  ROOT::RNTupleLocator CommitSealedPageImpl(ROOT::DescriptorId_t column, const RSealedPage& page) override;
  std::uint64_t StageClusterImpl() override { return 0; }
  ROOT::RNTupleLocator CommitClusterGroupImpl(unsigned char* /*pageList*/, std::uint32_t /*length*/) override {
    return {};
  }
#if SHEAF_ROOT_640
  ROOT::Internal::RNTupleLink CommitDatasetImpl(unsigned char* /*footer*/, std::uint32_t /*length*/) override {
    return {};
  }
#else
  void CommitDatasetImpl(unsigned char* /*footer*/, std::uint32_t /*length*/) override {}
#endif

 private:
  void CollectStreamedTypes();

  PageReceiver* receiver_;
  ElementReceiver* elements_ = nullptr;
  Bytes header_;
  bool hasStreamerFields_ = false;
  Bytes extraTypeInfo_;  ///< What `streamedTypes_` was decoded from.
  TypeSet streamedTypes_;
};

}  // namespace sheaf::rootio

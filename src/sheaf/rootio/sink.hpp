#pragma once

#include <ROOT/RPageStorage.hxx>
#include <set>

#include "sheaf/base/pages.hpp"
#include "sheaf/rootio/connected_model.hpp"
#include "sheaf/rootio/features.hpp"

namespace sheaf::rootio {

/// Hands the elements of ROOT's fields to an ElementReceiver. It keeps nothing that ROOT wants stored: the header
/// comes from MakeSchema, and the footer from the cluster records. Columns are numbered depth-first, as in a header.
class Sink final : public ROOT::Internal::RPageSink {
 public:
  Sink(const ROOT::RNTupleWriteOptions& options, ElementReceiver& receiver)
      : RPageSink("unstored", options), receiver_(&receiver) {}

  const FirstColumns& Columns() const { return firstColumns_; }
  const TypeSet& StreamedTypes() const { return streamedTypes_; }

  ColumnHandle_t AddColumn(ROOT::DescriptorId_t field, ROOT::Internal::RColumn& column) override;
  void UpdateSchema(const ROOT::Internal::RNTupleModelChangeset& changeset, ROOT::NTupleSize_t firstEntry) override;
  void UpdateExtraTypeInfo(const ROOT::RExtraTypeInfoDescriptor& info) override;
  void CommitPage(ColumnHandle_t column, const ROOT::Internal::RPage& page) override;
  void CommitSuppressedColumn(ColumnHandle_t column) override;

  // ROOT asks for these, and sheaf has no use for them.
  RStagedCluster StageCluster(ROOT::NTupleSize_t /*entries*/) override { return {}; }
  const ROOT::RNTupleDescriptor& GetDescriptor() const override { return noDescriptor_; }
  ROOT::NTupleSize_t GetNEntries() const override { return 0; }
  void CommitStagedClusters(std::span<RStagedCluster> /*clusters*/) override {}
  void CommitClusterGroup() override {}
  void CommitSealedPage(ROOT::DescriptorId_t /*column*/, const RSealedPage& /*page*/) override {
    Refuse("sealed pages");
  }
  void CommitSealedPageV(std::span<RSealedPageGroup> /*ranges*/) override { Refuse("sealed pages"); }
#ifdef SHEAF_ROOT_WRITES_ATTRIBUTES
  std::unique_ptr<RPageSink> CloneAsHidden(std::string_view /*name*/,
                                           const ROOT::RNTupleWriteOptions& /*options*/) const override {
    Refuse("attribute sets");
  }
  void CommitAttributeSet(std::string_view /*name*/, const ROOT::Internal::RNTupleLink& /*anchor*/) override {
    Refuse("attribute sets");
  }
#endif

 protected:
  using Committed = decltype(std::declval<RPageSink>().CommitDataset());

  void InitImpl(ROOT::RNTupleModel& model) override;
  Committed CommitDatasetImpl() override { return Committed(); }

 private:
  [[noreturn]] static void Refuse(const std::string& what);

  ElementReceiver* receiver_;
  const ROOT::RFieldBase* connecting_ = nullptr;
  FirstColumns firstColumns_;
  ROOT::RNTupleDescriptor noDescriptor_;
  ROOT::DescriptorId_t columns_ = 0;
  std::set<Bytes> extraTypeInfos_;  ///< What `streamedTypes_` was decoded from.
  TypeSet streamedTypes_;
};

}  // namespace sheaf::rootio

#include "sheaf/rootio/sink.hpp"

#include <ROOT/RColumn.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <algorithm>
#include <cstring>

#include "sheaf/rootio/types.hpp"

namespace sheaf::rootio {

void Sink::Refuse(const std::string& what) { throw UsageError("sheaf's writers take no " + what); }

void Sink::InitImpl(ROOT::RNTupleModel& model) {
  for (ROOT::RFieldBase& field : ROOT::Internal::GetFieldZeroOfModel(model)) {
    ROOT::Internal::CallConnectPageSinkOnField(field, *this, 0);
  }
}

Sink::ColumnHandle_t Sink::AddColumn(ROOT::DescriptorId_t /*field*/, ROOT::Internal::RColumn& column) {
  return {columns_++, &column};
}

void Sink::UpdateSchema(const ROOT::Internal::RNTupleModelChangeset& /*changeset*/, ROOT::NTupleSize_t /*firstEntry*/) {
  throw UsageError("a model cannot be extended after AddDataset; add all fields before");
}

void Sink::UpdateExtraTypeInfo(const ROOT::RExtraTypeInfoDescriptor& info) {
  if (extraTypeInfos_.insert(info.GetContent()).second) streamedTypes_.merge(DecodeExtraTypeInfo(info.GetContent()));
}

void Sink::CommitPage(ColumnHandle_t column, const ROOT::Internal::RPage& page) {
  if (receiver_ != nullptr && elements_ != nullptr) {
    elements_->AddElements(column.fPhysicalId, page.GetBuffer(), page.GetNElements());
  } else if (receiver_ != nullptr) {
    const auto& element = *column.fColumn->GetElement();
    const std::span<char> packed = receiver_->BeginPage(element.GetPackedSize(page.GetNElements()));
    if (element.IsMappable()) {  // Stored as it is in memory. ROOT's Pack must not be called for these.
      std::memcpy(packed.data(), page.GetBuffer(), packed.size());
    } else {
      element.Pack(packed.data(), page.GetBuffer(), page.GetNElements());
    }
    receiver_->EndPage(column.fPhysicalId, page.GetNElements());
  }
}

void Sink::CommitSuppressedColumn(ColumnHandle_t column) {
  if (receiver_ != nullptr) receiver_->SuppressColumn(column.fPhysicalId);
}

Sink::RStagedCluster Sink::StageCluster(ROOT::NTupleSize_t entries) {
  std::uint64_t bytes = 0;
  if (receiver_ != nullptr && elements_ != nullptr) {
    bytes = elements_->EndElements(entries);
  } else if (receiver_ != nullptr) {
    // Streamer fields tell which classes they have met only when the dataset is committed, but a cluster must be
    // readable after a crash. Committing stores nothing here, so it can be done after every cluster.
    CommitDataset();
    bytes = receiver_->EndCluster(entries, streamedTypes_);
  }
  // ROOT divides by it to estimate the compression factor.
  return {.fNBytesWritten = std::max<std::uint64_t>(1, bytes), .fNEntries = entries};
}

}  // namespace sheaf::rootio

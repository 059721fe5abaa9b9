#include "sheaf/rootio/sink.hpp"

#include <ROOT/RColumn.hxx>
#include <algorithm>
#include <cstring>

#include "sheaf/rootio/types.hpp"

namespace sheaf::rootio {

void Sink::InitImpl(unsigned char* header, std::uint32_t length) {
  header_.assign(reinterpret_cast<const char*>(header), length);
  for (ROOT::DescriptorId_t id = 0; id < GetDescriptor().GetNFields(); ++id) {
    hasStreamerFields_ |= GetDescriptor().GetFieldDescriptor(id).GetStructure() == ROOT::ENTupleStructure::kStreamer;
  }
}

void Sink::UpdateSchema(const ROOT::Internal::RNTupleModelChangeset& changeset, ROOT::NTupleSize_t firstEntry) {
  if (!header_.empty()) throw UsageError("a model cannot be extended after AddDataset; add all fields before");
  RPagePersistentSink::UpdateSchema(changeset, firstEntry);
}

ROOT::RNTupleLocator Sink::CommitPageImpl(ColumnHandle_t column, const ROOT::Internal::RPage& page) {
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
  return {};
}

std::uint64_t Sink::CommitCluster(ROOT::NTupleSize_t entries) {
  const RStagedCluster cluster = StageCluster(entries);
  if (receiver_ == nullptr) return 1;
  // ROOT divides by the result to estimate the compression factor.
  if (elements_ != nullptr) return std::max<std::uint64_t>(1, elements_->EndElements(entries));
  for (std::uint32_t column = 0; column < cluster.fColumnInfos.size(); ++column) {
    if (cluster.fColumnInfos[column].fIsSuppressed) receiver_->SuppressColumn(column);
  }
  if (hasStreamerFields_) CollectStreamedTypes();
  return std::max<std::uint64_t>(1, receiver_->EndCluster(entries, streamedTypes_));
}

void Sink::CollectStreamedTypes() {
  // Streamer fields tell which classes they have met only when the dataset is committed, but a cluster must be
  // readable after a crash. Committing stores nothing here, so it can be done after every cluster.
  CommitDataset();
  for (const auto& info : GetDescriptor().GetExtraTypeInfoIterable()) {
    if (info.GetContent() == extraTypeInfo_) continue;
    extraTypeInfo_ = info.GetContent();
    streamedTypes_.merge(DecodeExtraTypeInfo(extraTypeInfo_));
  }
}

ROOT::RNTupleLocator Sink::CommitSealedPageImpl(ROOT::DescriptorId_t /*column*/, const RSealedPage& /*page*/) {
  throw UsageError("sheaf seals its own pages");
}

}  // namespace sheaf::rootio

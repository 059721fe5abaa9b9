#include "sheaf/rootio/sink.hpp"

#include <ROOT/RColumn.hxx>
#include <ROOT/RNTupleModel.hxx>

#include "sheaf/rootio/types.hpp"

namespace sheaf::rootio {

void Sink::Refuse(const std::string& what) { throw UsageError("sheaf's writers take no " + what); }

void Sink::InitImpl(ROOT::RNTupleModel& model) {
  for (ROOT::RFieldBase& field : ROOT::Internal::GetFieldZeroOfModel(model)) {
    connecting_ = &field;
    ROOT::Internal::CallConnectPageSinkOnField(field, *this, 0);
  }
}

Sink::ColumnHandle_t Sink::AddColumn(ROOT::DescriptorId_t /*field*/, ROOT::Internal::RColumn& column) {
  firstColumns_.try_emplace(connecting_, FirstColumn{.column = static_cast<std::uint32_t>(columns_),
                                                     .packedSize = column.GetElement()->GetPackedSize()});
  return {columns_++, &column};
}

void Sink::UpdateSchema(const ROOT::Internal::RNTupleModelChangeset& /*changeset*/, ROOT::NTupleSize_t /*firstEntry*/) {
  throw UsageError("a model cannot be extended after AddDataset; add all fields before");
}

void Sink::UpdateExtraTypeInfo(const ROOT::RExtraTypeInfoDescriptor& info) {
  if (extraTypeInfos_.insert(info.GetContent()).second) streamedTypes_.merge(DecodeExtraTypeInfo(info.GetContent()));
}

void Sink::CommitPage(ColumnHandle_t column, const ROOT::Internal::RPage& page) {
  receiver_->AddElements(column.fPhysicalId, {static_cast<const char*>(page.GetBuffer()), page.GetNBytes()});
}

void Sink::CommitSuppressedColumn(ColumnHandle_t column) { receiver_->SuppressColumn(column.fPhysicalId); }

}  // namespace sheaf::rootio

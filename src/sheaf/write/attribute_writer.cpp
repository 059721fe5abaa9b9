// The user's values become pages as an entry's do, and these become a row.
#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>

#include "sheaf/base/format.hpp"
#include "sheaf/fill/checked_batch.hpp"
#include "sheaf/rootio/columnar_schema.hpp"
#include "sheaf/write/writer_core.hpp"

namespace sheaf {

class AttributeFiller final : public PageReceiver {
 public:
  AttributeFiller(std::shared_ptr<WriterCore> core, std::string name, const ROOT::RNTupleModel& model)
      : core_(std::move(core)),
        name_(std::move(name)),
        own_(rootio::MakeSchema(name_, model, kSettings)),
        fields_(rootio::DecodeHeader(own_.header)),
        stored_{.header = rootio::MakeAttributeHeader(name_, *fields_, false), .types = own_.types},
        columns_(fields_->GetNPhysicalColumns()),
        builder_(rootio::CodingsOf(own_.header), kSettings, *this),
        filler_(model, kSettings, builder_) {
    core_->ChangeAttributes([&](PendingAttributes& pending) { pending.Declare(name_, stored_); });
  }

  EntryFiller& GetFiller() { return filler_; }

  void AddBatch(const Batch& batch) {
    if (batch.GetEntries() != 1) throw UsageError("a batch of attributes must have one entry");
    const FieldShape top = rootio::MakeColumnarSchema(own_.header).top;
    const CheckedBatch checked(batch, top, columns_.size());
    filler_.Yield();
    checked.AddTo(builder_);
    builder_.EndCluster();
  }

  /// `fill` makes one cluster of one entry.
  void AddRow(std::uint64_t first, std::uint64_t last, const std::function<void()>& fill) {
    core_->GetSession().RequireHome();
    if (first > last || last > core_->Entries()) {
      throw UsageError(
          Format("the entries [{}, {}) are not among the {} that the writer has taken", first, last, core_->Entries()));
    }
    core_->ChangeAttributes([&](PendingAttributes& pending) {
      fill();
      pending.Add(name_, stored_, {.first = first, .length = last - first, .values = std::move(row_)});
    });
  }

  std::span<char> BeginPage(std::size_t packedSize) override { return page_.assign(packedSize, '\0'); }
  void EndPage(std::uint32_t column, std::uint32_t elements) override { columns_[column].push_back({page_, elements}); }
  void AddCompressedPage(std::uint32_t /*column*/, std::uint32_t /*elements*/, ByteView /*bytes*/,
                         std::size_t /*packedSize*/) override {
    throw Error("attributes are not compressed before they are stored");
  }
  void SuppressColumn(std::uint32_t /*column*/) override {}
  std::uint64_t EndCluster(std::uint64_t /*entries*/, const TypeSet& /*streamedTypes*/) override {
    row_ = rootio::SplitRows(*fields_, columns_, 1).front();
    for (auto& pages : columns_) pages.clear();
    return 1;
  }

 private:
  static constexpr rootio::FillSettings kSettings{.compression = 0, .clusterSize = 64 * kMiB, .pageSize = kMiB};

  std::shared_ptr<WriterCore> core_;
  std::string name_;
  Schema own_;
  std::shared_ptr<const ROOT::RNTupleDescriptor> fields_;
  Schema stored_;
  Bytes page_;
  std::vector<std::vector<rootio::PlainPage>> columns_;
  rootio::Words row_;
  PageBuilder builder_;
  EntryFiller filler_;
};

AttributeWriter Writer::CreateAttributeWriter(const std::string& name, const ROOT::RNTupleModel& model) {
  Core();
  if (!rootio::HasAttributeSets()) throw UsageError("attribute sets need a build of sheaf with ROOT 6.40 or later");
  if (name.empty() || name.starts_with("__")) {
    throw UsageError(Format("'{}' cannot name an attribute set: it is empty, or starts with two underscores", name));
  }
  const auto frozen = model.Clone();
  frozen->Freeze();
  return AttributeWriter(MakeAtHome<AttributeFiller>(core_, name, *frozen));
}

std::unique_ptr<ROOT::REntry> AttributeWriter::CreateEntry() const {
  return filler_->GetFiller().Model().CreateEntry();
}

void AttributeWriter::Fill(ROOT::REntry& entry, std::uint64_t first, std::uint64_t last) {
  EntryFiller& filler = filler_->GetFiller();
  if (entry.GetModelId() != filler.Model().GetModelId()) {
    throw UsageError("the entry belongs to another writer or model; use this attribute writer's CreateEntry");
  }
  filler_->AddRow(first, last, [&] {
    filler.Fill(entry);
    filler.EndCluster();
  });
}

void AttributeWriter::FillBatch(const Batch& batch, std::uint64_t first, std::uint64_t last) {
  filler_->AddRow(first, last, [&] { filler_->AddBatch(batch); });
}

}  // namespace sheaf

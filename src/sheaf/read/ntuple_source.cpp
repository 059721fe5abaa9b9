// An RNTuple as a source. Its pages are passed on or resealed as they are, so no object is ever built.
#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/format/healing.hpp"
#include "sheaf/format/shape_check.hpp"
#include "sheaf/read/digest.hpp"
#include "sheaf/read/opened_input.hpp"
#include "sheaf/read/source_backend.hpp"
#include "sheaf/rootio/compression.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/rootio/schema.hpp"
#include "sheaf/rootio/types.hpp"

namespace sheaf {
namespace {

void CollectChecksums(const ROOT::RNTupleDescriptor& schema, const ROOT::RFieldDescriptor& field,
                      std::vector<std::uint32_t>& checksums) {
  if (const auto checksum = field.GetTypeChecksum()) checksums.push_back(*checksum);
  for (const auto& child : schema.GetFieldIterable(field)) CollectChecksums(schema, child, checksums);
}

class NTupleSource final : public SourceBackend {
 public:
  NTupleSource(const SourceName& name, std::shared_ptr<OpenedInput> input, const Key& anchor,
               const std::vector<std::string>& patterns)
      : SourceBackend(name), input_(std::move(input)), dataset_(input_->GetContainer(), anchor) {
    std::vector<std::string> fields;
    for (const auto& field : dataset_.Descriptor().GetTopLevelFields()) fields.push_back(field.GetFieldName());
    columns_ = SelectColumns(fields, patterns);
    check_.emplace(dataset_, columns_);
  }

  bool IsTree() const override { return false; }
  std::uint64_t Entries() const override { return dataset_.Entries(); }
  const std::vector<std::string>& Columns() const override { return columns_; }

  std::uint64_t FirstFed(std::uint64_t entry) const override {
    const auto rest = ClustersIn({.first = entry, .last = Entries()});
    return rest.empty() ? Entries() : rest.front().firstEntry;
  }
  const AttributeSets* Attributes() override {
    if (!attributes_) {
      attributes_ = Name().Explain([&] {
        AttributeSets sets = ReadAttributeSets(input_->GetContainer(), dataset_);
        for (auto& [name, set] : sets) set.schema = WithTypes(set.schema.header);
        return sets;
      });
    }
    return attributes_->empty() ? nullptr : &*attributes_;
  }

 protected:
  Schema DoMakeSchema(const std::string& name, const rootio::FillSettings& /*settings*/) const override {
    const auto& stored = dataset_.Descriptor();
    rootio::ListAttributeSets(stored);  // Refuses now what cannot be copied.
    return WithTypes(rootio::SelectFields(stored, name, columns_).header);
  }

  void DoFeed(EntryRange range, const rootio::FillSettings& settings, PageReceiver& receiver,
              const Progress& progress) override {
    const auto columns = rootio::SelectFields(dataset_.Descriptor(), "unstored", columns_).sourceColumns;
    TypeSet streamedTypes;
    for (const auto& info : dataset_.Descriptor().GetExtraTypeInfoIterable()) {
      if (info.GetContentId() == ROOT::EExtraTypeInfoIds::kStreamerInfo) {
        streamedTypes.merge(rootio::DecodeExtraTypeInfo(info.GetContent()));
      }
    }
    for (const StoredDataset::Cluster& cluster : ClustersIn(range)) {
      const std::vector<StoredColumn> loaded = Load(cluster, columns);
      for (std::uint32_t column = 0; column < loaded.size(); ++column) {
        if (loaded[column].suppressed) receiver.SuppressColumn(column);
        for (const StoredPage& page : loaded[column].pages) {
          if (page.span.length == 0) RequireZeroIsDefault(columns[column]);
          PassOn(page, column, loaded[column].compression == settings.compression, receiver);
        }
      }
      receiver.EndCluster(cluster.entries, streamedTypes);
      if (!progress(cluster.entries)) return;
    }
  }

  ReadResult DoRead(EntryRange range, const Progress& progress) override {
    Digester digester(dataset_.Descriptor(), columns_);
    const std::uint64_t before = dataset_.Reader().BytesRead();
    const std::uint64_t cachedBefore = dataset_.Reader().CachedBytes();
    ReadResult result;
    for (const StoredDataset::Cluster& cluster : ClustersIn(range)) {
      result.digest += digester.Digest(Load(cluster, digester.Columns()), cluster.entries);
      result.entries += cluster.entries;
      if (!progress(cluster.entries)) break;
    }
    result.cacheBytes = dataset_.Reader().CachedBytes() - cachedBefore;
    result.sourceBytes = dataset_.Reader().BytesRead() - before - result.cacheBytes;
    return result;
  }

 private:
  Schema WithTypes(Bytes header) const {
    Schema schema{.header = std::move(header), .types = {}};
    const auto copy = rootio::DecodeHeader(schema.header);
    std::vector<std::uint32_t> checksums;
    CollectChecksums(*copy, copy->GetFieldZero(), checksums);
    if (checksums.empty()) return schema;

    // Type names are spelt differently in streamer info, but checksums are the same.
    rootio::Initialize();
    schema.types = input_->GetContainer().ReadStreamerInfo();
    std::erase_if(schema.types, [&](const auto& type) {
      return std::ranges::none_of(checksums, [&](std::uint32_t sum) { return rootio::HasChecksum(type.first, sum); });
    });
    return schema;
  }

  std::span<const StoredDataset::Cluster> ClustersIn(EntryRange range) const {
    const auto start = [&](std::uint64_t entry) {
      return std::ranges::lower_bound(dataset_.Clusters(), entry, {}, &StoredDataset::Cluster::firstEntry);
    };
    return {start(range.first), start(range.last)};
  }

  std::vector<StoredColumn> Load(const StoredDataset::Cluster& cluster, std::span<const std::uint64_t> columns) {
    std::vector<StoredColumn> loaded = dataset_.Load(cluster, columns);
    unzipped_.Clear();
    for (StoredColumn& column : loaded) {
      for (StoredPage& page : column.pages) {
        if (!page.hasChecksum && page.span.length != 0 && page.bytes.size() != page.packedSize) Unzip(page);
      }
    }
    check_->Take(columns, loaded);
    check_->EndCluster(cluster);
    return loaded;
  }

  /// Only this shows that a page without a checksum is damaged, and later it would be too late to fetch it again.
  void Unzip(StoredPage& page) {
    const ByteSource& source = input_->GetContainer().Source();
    Bytes again;
    bool isFirst = true;
    page.bytes = Insist(source, page.span, [&] {
      if (!std::exchange(isFirst, false)) {
        again.resize(page.span.length);
        ReadBlob(source, page.span.offset, dataset_.MaxKeySize(), again);
        page.bytes = again;
      }
      rootio::CheckUnzippedSize(page.bytes, page.packedSize);
      const std::span<char> to = unzipped_.Reserve(page.packedSize);
      rootio::Unzip(page.bytes, to);
      unzipped_.Keep(to.size());
      return ByteView(to.data(), to.size());
    });
  }

  static void PassOn(const StoredPage& page, std::uint32_t column, bool hasSameCompression, PageReceiver& receiver) {
    if (page.span.length == 0) {
      std::ranges::fill(receiver.BeginPage(page.packedSize), '\0');
      receiver.EndPage(column, page.elements);
      return;
    }
    rootio::CheckUnzippedSize(page.bytes, page.packedSize);
    // A page without a checksum is about to get one, so it is at least shown to decompress.
    if (hasSameCompression && page.hasChecksum) {
      receiver.AddCompressedPage(column, page.elements, page.bytes, page.packedSize);
      return;
    }
    rootio::Unzip(page.bytes, receiver.BeginPage(page.packedSize));
    receiver.EndPage(column, page.elements);
  }

  /// Entries from before a field was added read as zero, which is all zero bits in every encoding but one.
  void RequireZeroIsDefault(std::uint64_t column) const {
    const auto& description = dataset_.Descriptor().GetColumnDescriptor(column);
    if (const auto range = description.GetValueRange(); range && range->fMin != 0) {
      throw Error(Format("field '{}' was added late and is quantised, so it cannot store the 0 of earlier entries",
                         dataset_.Descriptor().GetQualifiedFieldName(description.GetFieldId())));
    }
  }

  std::shared_ptr<OpenedInput> input_;
  StoredDataset dataset_;
  Arena unzipped_;
  std::vector<std::string> columns_;
  std::optional<ShapeCheck> check_;
  std::optional<AttributeSets> attributes_;
};

}  // namespace

std::unique_ptr<SourceBackend> OpenNTuple(const SourceName& name, std::shared_ptr<OpenedInput> input, const Key& anchor,
                                          const std::vector<std::string>& patterns) {
  return std::make_unique<NTupleSource>(name, std::move(input), anchor, patterns);
}

}  // namespace sheaf

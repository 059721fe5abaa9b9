// An RNTuple as a source. Its pages are passed on or resealed as they are, so no object is ever built.
#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>

#include "sheaf/base/format.hpp"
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
      : SourceBackend(name), input_(std::move(input)), dataset_(input_->OpenNTuple(anchor)) {
    std::vector<std::string> fields;
    for (const auto& field : dataset_->Descriptor().GetTopLevelFields()) fields.push_back(field.GetFieldName());
    columns_ = SelectColumns(fields, patterns);
    ShapeCheck(dataset_->Descriptor(), columns_, {});  // NOLINT(bugprone-unused-raii): it refuses a bad header now.
  }

  bool IsTree() const override { return false; }
  std::uint64_t Entries() const override { return dataset_->Entries(); }
  const std::vector<std::string>& Columns() const override { return columns_; }
  Outline GetOutline() const override {
    Outline outline;
    for (const auto& field : dataset_->Descriptor().GetTopLevelFields())
      outline.columns.push_back(field.GetFieldName());
    return outline;
  }
  std::optional<std::uint32_t> StoredCompression() const override {
    if (Entries() == 0) return std::nullopt;
    const StoredCluster first = ClusterWalk(*dataset_, GetFeeding().columns).Locate(0);
    const auto hasPage = [](const StoredColumn& stored) {
      return !stored.pages.empty() && stored.pages.back().span.length > 0;
    };
    const auto column = std::ranges::find_if(first.columns, hasPage);
    return column == first.columns.end() ? std::nullopt : std::optional(column->compression);
  }

  std::uint64_t FirstFed(std::uint64_t entry) const override {
    if (entry == 0) return 0;
    return Name().Explain([&] {
      ClusterWalk& walk = GetFeeding().stream.Walk();
      return walk.FirstEntryOf(walk.FindCluster(entry));
    });
  }
  const AttributeSets* Attributes() override {
    if (!attributes_) {
      attributes_ = Name().Explain([&] {
        AttributeSets sets = ReadAttributeSets(input_->GetContainer(), *dataset_);
        for (auto& [name, set] : sets) set.schema = WithTypes(set.schema.header);
        return sets;
      });
    }
    return attributes_->empty() ? nullptr : &*attributes_;
  }

 protected:
  Schema DoMakeSchema(const std::string& name, const rootio::FillSettings& /*settings*/) const override {
    const auto& stored = dataset_->Descriptor();
    rootio::ListAttributeSets(stored);  // Refuses now what cannot be copied.
    return WithTypes(rootio::SelectFields(stored, name, columns_).header);
  }

  void DoFeed(EntryRange range, const rootio::FillSettings& settings, PageReceiver& receiver,
              const Progress& progress) override {
    TypeSet streamedTypes;
    for (const auto& info : dataset_->Descriptor().GetExtraTypeInfoIterable()) {
      if (info.GetContentId() == ROOT::EExtraTypeInfoIds::kStreamerInfo) {
        streamedTypes.merge(rootio::DecodeExtraTypeInfo(info.GetContent()));
      }
    }
    Pass& pass = GetFeeding();
    const auto [first, last] = pass.ClustersIn(range);
    pass.stream.Run(first, last, [&](const PageStream::Slice& slice) {
      pass.check.Take(slice);
      const StoredCluster& cluster = *slice.cluster;
      for (std::uint32_t slot = 0; slice.isFirst && slot < cluster.columns.size(); ++slot) {
        if (cluster.columns[slot].suppressed) receiver.SuppressColumn(slot);
      }
      for (const auto& [slot, page] : slice.pages) {
        if (page->span.length == 0) RequireZeroIsDefault(pass.columns[slot]);
        PassOn(*page, slot, cluster.columns[slot].compression == settings.compression, receiver);
      }
      if (!slice.isLast) return true;
      receiver.EndCluster(cluster.entries, streamedTypes);
      return progress(cluster.entries);
    });
  }

  ReadResult DoRead(EntryRange range, const Progress& progress) override {
    if (!digester_) digester_.emplace(dataset_->Descriptor(), columns_);
    if (!reading_) {
      reading_.emplace(*this, digester_->Columns(), std::bind_front(&Digester::FindRuns, &*digester_));
    }
    const PageStream& stream = reading_->stream;
    const std::uint64_t before = stream.BytesRead();
    const std::uint64_t cachedBefore = stream.CachedBytes();
    ReadResult result = DigestClusters(*reading_, *digester_, range, progress);
    result.cacheBytes = stream.CachedBytes() - cachedBefore;
    result.sourceBytes = stream.BytesRead() - before - result.cacheBytes;
    return result;
  }

 private:
  /// What it takes to go through the clusters with these physical columns.
  struct Pass {
    Pass(const NTupleSource& source, std::vector<std::uint64_t> wanted, PageStream::FindRuns findRuns)
        : columns(std::move(wanted)),
          stream(*source.dataset_, columns, source.input_->GetReadAhead(), std::move(findRuns)),
          check(source.dataset_->Descriptor(), source.columns_, columns) {}

    /// Those that start in the range.
    std::pair<std::uint64_t, std::uint64_t> ClustersIn(EntryRange range) {
      const std::uint64_t last = stream.Walk().FindCluster(range.last);
      return {stream.Walk().FindCluster(range.first), last};
    }

    std::vector<std::uint64_t> columns;
    PageStream stream;
    ShapeCheck check;
  };

  Pass& GetFeeding() const {
    if (feeding_) return *feeding_;
    auto columns = rootio::SelectFields(dataset_->Descriptor(), "unstored", columns_).sourceColumns;
    return feeding_.emplace(*this, std::move(columns), PageStream::FindRuns());
  }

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

  static ReadResult DigestClusters(Pass& pass, Digester& digester, EntryRange range, const Progress& progress) {
    const auto [first, last] = pass.ClustersIn(range);
    PageStream::Reading reading(pass.stream, first, last);
    const PageStream::Slice* slice = nullptr;  // Null while it is fetched and checked, and if that has failed.
    const std::function<void()> fetch = [&] {
      slice = nullptr;
      const PageStream::Slice* next = reading.Next();
      for (const auto& [slot, page] : next->pages) page->memory = next->memory;
      pass.check.Take(*next);
      slice = next;
    };
    const auto checkRest = [&] {
      while (slice != nullptr && !slice->isLast) fetch();
    };

    ReadResult result;
    for (std::uint64_t number = first; number < last; ++number) {
      fetch();
      const StoredCluster& cluster = *slice->cluster;
      try {
        result.digest += digester.Digest(cluster.columns, cluster.entries, fetch);
      } catch (const Error&) {
        checkRest();  // It names the field that does not fit.
        throw;
      }
      checkRest();
      result.entries += cluster.entries;
      if (!progress(cluster.entries)) break;
    }
    return result;
  }

  void PassOn(const StoredPage& page, std::uint32_t column, bool hasSameCompression, PageReceiver& receiver) {
    if (page.span.length == 0) {
      std::ranges::fill(receiver.BeginPage(page.packedSize), '\0');
      receiver.EndPage(column, page.elements);
      return;
    }
    // A page without a checksum is about to get one, so it is at least shown to decompress.
    const ByteView bytes = page.hasChecksum ? page.bytes : page.Unzip(unzipped_);
    rootio::CheckUnzippedSize(bytes, page.packedSize);
    if (hasSameCompression && page.hasChecksum) {
      receiver.AddCompressedPage(column, page.elements, bytes, page.packedSize);
      return;
    }
    rootio::Unzip(bytes, receiver.BeginPage(page.packedSize));
    receiver.EndPage(column, page.elements);
  }

  /// Entries from before a field was added read as zero, which is all zero bits in every encoding but one.
  void RequireZeroIsDefault(std::uint64_t column) const {
    const auto& description = dataset_->Descriptor().GetColumnDescriptor(column);
    if (const auto range = description.GetValueRange(); range && range->fMin != 0) {
      throw Error(Format("field '{}' was added late and is quantised, so it cannot store the 0 of earlier entries",
                         dataset_->Descriptor().GetQualifiedFieldName(description.GetFieldId())));
    }
  }

  std::shared_ptr<OpenedInput> input_;
  std::shared_ptr<const StoredDataset> dataset_;
  Buffer unzipped_;
  std::vector<std::string> columns_;
  std::optional<Digester> digester_;
  std::optional<Pass> reading_;
  mutable std::optional<Pass> feeding_;
  std::optional<AttributeSets> attributes_;
};

}  // namespace

std::unique_ptr<SourceBackend> OpenNTuple(const SourceName& name, std::shared_ptr<OpenedInput> input, const Key& anchor,
                                          const std::vector<std::string>& patterns) {
  return std::make_unique<NTupleSource>(name, std::move(input), anchor, patterns);
}

}  // namespace sheaf

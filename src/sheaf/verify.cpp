#include "sheaf/verify.hpp"

#include <algorithm>
#include <format>
#include <map>

#include "sheaf/format/scanner.hpp"
#include "sheaf/format/stored_dataset.hpp"
#include "sheaf/storage/input_file.hpp"

namespace sheaf {
namespace {

class Verifier {
 public:
  explicit Verifier(const Container& container) : container_(&container) {}

  Verification Run() {
    WalkKeys();
    for (const ListedKey& listed : container_->Keys()) {
      container_->CheckObject(listed.key);
      Claim(listed.key.Payload());
      if (!listed.isNewest) continue;
      if (listed.key.className == rootio::kAnchorClass) {
        CheckDataset(listed);
      } else {
        result_.otherObjects.push_back(listed.path);
      }
    }
    CheckOverlaps();
    result_.fileBytes = container_->Source().Size();
    return result_;
  }

 private:
  /// What sheaf's records say of one dataset.
  struct Recorded {
    std::string name;
    std::uint64_t schemaHash = 0;
    std::uint64_t clusters = 0;
    std::uint64_t entries = 0;
  };

  void WalkKeys() {
    const Head& head = container_->GetHead();
    const ByteSource& source = container_->Source();
    std::uint64_t offset = Decoder(source.Read({.offset = 8, .length = 4})).U32();
    while (offset < head.end) {
      const auto length = static_cast<std::int32_t>(Decoder(source.Read({.offset = offset, .length = 4})).U32());
      if (length < 0) {  // ROOT has freed this key.
        offset -= static_cast<std::int64_t>(length);
        continue;
      }
      const Key key = container_->ReadKey(offset);
      payloads_.push_back(key.Payload());
      if (IsPaddingKey(key)) {
        result_.paddingBytes += key.Payload().length;
      } else if (head.length != 0 && key.className == "RBlob") {
        NoteRecord(key);
      }
      offset = key.span.End();
    }
    if (offset != head.end) throw Error(std::format("its keys end at {}, and its header says {}", offset, head.end));
    result_.keys = payloads_.size();
  }

  void NoteRecord(const Key& key) {
    // A record starts its key's contents, which may be one Direct I/O block in.
    for (const std::uint64_t lead : {kBlobKeySize, 4 * kKiB, 16 * kKiB, 64 * kKiB}) {
      if (lead >= key.span.length) return;
      const auto record = ReadRecord(container_->Source(), key.span.offset + lead, container_->GetHead().uuid);
      if (!record) continue;
      if (record->keys.back() != key.span)
        throw Error(std::format("the key at {} is not its record's", key.span.offset));
      Claim({.offset = record->offset, .length = EncodedSize(*record)});
      result_.paddingBytes += record->paddingBytes;
      if (record->kind == RecordKind::kSchema) {
        recorded_[record->dataset] = {.name = DecodeSchemaAttachment(record->attachment).name,
                                      .schemaHash = record->schemaHash};
        return;
      }
      const auto dataset = recorded_.find(record->dataset);
      if (dataset == recorded_.end())
        throw Error(std::format("the cluster at {} has no schema record", record->offset));
      ++dataset->second.clusters;
      dataset->second.entries += record->content.entries;
      return;
    }
  }

  void CheckDataset(const ListedKey& listed) {
    Verification::DatasetReport& report = result_.datasets.emplace_back();
    report.name = listed.path;
    try {
      StoredDataset dataset(*container_, listed.key);
      report.entries = dataset.Entries();
      report.clusters = dataset.Clusters().size();
      for (const Span& envelope : dataset.Envelopes()) ClaimBlob(envelope, dataset.MaxKeySize());
      CheckPages(dataset, report);
      // Only a first cycle is as sheaf left it; ROOT may have appended to it since.
      for (const auto& [index, recorded] : recorded_) {
        if (recorded.name != listed.path || recorded.schemaHash != dataset.SchemaHash() || listed.key.cycle != 1)
          continue;
        if (recorded.clusters != report.clusters || recorded.entries != report.entries) {
          throw Error(std::format("its footer lists {} clusters with {} entries, and its records {} with {}",
                                  report.clusters, report.entries, recorded.clusters, recorded.entries));
        }
      }
    } catch (const std::exception& error) {
      throw Error(std::format("dataset '{}': {}", listed.path, Describe(error)));
    }
  }

  void CheckPages(StoredDataset& dataset, Verification::DatasetReport& report) {
    const std::vector<std::uint64_t> columns = dataset.AllColumns();
    for (const StoredDataset::Cluster& cluster : dataset.Clusters()) {
      std::map<Span, std::uint64_t> distinct;
      for (const StoredColumn& column : dataset.Load(cluster, columns)) {
        for (const StoredPage& page : column.pages) {
          if (page.span.length == 0) continue;
          ++report.pages;
          if (!page.hasChecksum) ++report.pagesWithoutChecksum;
          distinct.emplace(page.span, page.bytes.size());
        }
      }
      for (const auto& [span, size] : distinct) {
        report.payloadBytes += size;
        ClaimBlob(span, dataset.MaxKeySize());
      }
    }
  }

  void ClaimBlob(Span blob, std::uint64_t maxKeySize) {
    for (const Span& chunk : LocateBlob(container_->Source(), blob, maxKeySize)) Claim(chunk);
  }

  /// Notes a range that is in use. Neighbours are joined, so that memory follows the clusters and not the pages.
  void Claim(Span span) {
    if (span.length == 0) return;
    const auto key = std::ranges::lower_bound(payloads_, span.End(), {}, &Span::End);
    if (key == payloads_.end() || span.offset < key->offset) {
      throw Error(std::format("the {} bytes at offset {} are not inside one key", span.length, span.offset));
    }
    if (!claimed_.empty() && claimed_.back().End() == span.offset) {
      claimed_.back().length += span.length;
    } else {
      claimed_.push_back(span);
    }
  }

  void CheckOverlaps() {
    std::ranges::sort(claimed_);
    const auto overlap =
        std::ranges::adjacent_find(claimed_, [](Span left, Span right) { return left.End() > right.offset; });
    if (overlap != claimed_.end())
      throw Error(std::format("two extents overlap at offset {}", std::next(overlap)->offset));
  }

  const Container* container_;
  Verification result_;
  std::vector<Span> payloads_;  ///< Of all keys, by offset.
  std::vector<Span> claimed_;
  std::map<std::uint32_t, Recorded> recorded_;
};

}  // namespace

Verification Verify(const std::string& path) {
  const auto source = OpenInput(path);
  try {
    return Verifier(Container(source)).Run();
  } catch (const std::exception& error) {
    throw Error(std::format("'{}' is not valid: {}", path, Describe(error)));
  }
}

}  // namespace sheaf

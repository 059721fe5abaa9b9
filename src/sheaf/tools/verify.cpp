#include "sheaf/verify.hpp"

#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>
#include <map>
#include <set>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/group.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/format/attribute_sets.hpp"
#include "sheaf/format/scanner.hpp"
#include "sheaf/format/shape_check.hpp"
#include "sheaf/read/opener.hpp"

namespace sheaf {
namespace {

/// Runs `step`, and names the dataset in what it says of the data.
void InDataset(const std::string& name, const std::function<void()>& step) {
  try {
    step();
  } catch (const IoError&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(Format("dataset '{}': {}", name, Describe(error)));
  }
}

/// Checks where everything lies, and reads no page but those of attribute sets.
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
    std::uint64_t clusters = 0;
    std::uint64_t entries = 0;
    std::set<std::uint64_t> schemas;
  };

  void WalkKeys() {
    const Head& head = container_->GetHead();
    const ByteSource& source = container_->Source();
    std::uint64_t offset = Decoder(source.Read({.offset = 8, .length = 4})).U32();
    const std::map<std::uint64_t, std::uint64_t> freed = container_->ReadFreeList();
    while (offset < head.end) {
      // Some ROOT versions leave what remains of a reused gap unmarked, but the free list knows it.
      if (const auto gap = freed.find(offset); gap != freed.end()) {
        offset = gap->second;
        continue;
      }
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
    if (offset != head.end) throw Error(Format("its keys end at {}, and its header says {}", offset, head.end));
    result_.keys = payloads_.size();
  }

  void NoteRecord(const Key& key) {
    // A record starts its key's contents, which may be one Direct I/O block in.
    for (const std::uint64_t lead : {kBlobKeySize, 4 * kKiB, 16 * kKiB, 64 * kKiB}) {
      if (lead >= key.span.length) return;
      const auto record = ReadRecord(container_->Source(), key.span.offset + lead, container_->GetHead().uuid);
      if (!record) continue;
      const Span own = record->keys.back();  // It may have been lengthened over a gap.
      if (own.offset != key.span.offset || own.length > key.span.length) {
        throw Error(Format("the key at {} is not its record's", key.span.offset));
      }
      Claim(StoredSpan(*record));
      result_.paddingBytes += record->paddingBytes + key.span.length - own.length;
      if (record->kind == RecordKind::kSchema) {
        recorded_[record->dataset].schemas.insert(record->schemaHash);
        indices_[DecodeSchemaAttachment(record->attachment).name] = record->dataset;
      }
      if (record->kind != RecordKind::kCluster) return;
      const auto dataset = recorded_.find(record->dataset);
      if (dataset == recorded_.end()) throw Error(Format("the cluster at {} has no schema record", record->offset));
      ++dataset->second.clusters;
      dataset->second.entries += record->content.entries;
      return;
    }
  }

  void CheckDataset(const ListedKey& listed) {
    Verification::DatasetReport& report = result_.datasets.emplace_back();
    report.name = listed.path;
    InDataset(listed.path, [&] {
      const StoredDataset dataset(*container_, listed.key);
      report.entries = dataset.Entries();
      report.clusters = dataset.CountClusters();
      for (const Span& envelope : dataset.Envelopes()) ClaimBlob(envelope, dataset.MaxKeySize());
      ClaimPages(dataset, report);
      if (rootio::HasAttributeSets()) ReadAttributeSets(*container_, dataset);
      // Only a first cycle is as sheaf left it; ROOT may have appended to it since.
      const auto index = indices_.find(listed.path);
      if (index == indices_.end() || listed.key.cycle != 1) return;
      const Recorded& recorded = recorded_[index->second];
      if (recorded.schemas.size() == 1 && !recorded.schemas.contains(dataset.SchemaHash())) return;
      if (recorded.clusters != report.clusters || recorded.entries != report.entries) {
        throw Error(Format("its footer lists {} clusters with {} entries, and its records {} with {}", report.clusters,
                           report.entries, recorded.clusters, recorded.entries));
      }
    });
  }

  /// Any clusters and columns may share a page, also those of two datasets. It is claimed once.
  void ClaimPages(const StoredDataset& dataset, Verification::DatasetReport& report) {
    std::vector<std::pair<Span, bool>> pages;  // With whether each has a checksum.
    ClusterWalk walk(dataset, dataset.AllColumns());
    for (std::size_t group = 0; group < dataset.Groups().size(); ++group) {
      if (dataset.Groups()[group].clusters == 0) dataset.LoadPageList(group, {});  // No cluster leads to it.
    }
    for (std::uint64_t cluster = 0; cluster < dataset.CountClusters(); ++cluster) {
      for (const StoredColumn& column : walk.Locate(cluster).columns) {
        for (const StoredPage& page : column.pages) {
          if (page.span.length == 0) continue;
          ++report.pages;
          if (!page.hasChecksum) ++report.pagesWithoutChecksum;
          pages.emplace_back(page.span, page.hasChecksum);
        }
      }
    }
    std::ranges::sort(pages);
    pages.erase(std::ranges::unique(pages).begin(), pages.end());
    const std::ptrdiff_t earlier = std::ssize(pages_);
    for (const auto& [span, hasChecksum] : pages) {
      report.payloadBytes += span.length - (hasChecksum ? kChecksumSize : 0);
      if (std::binary_search(pages_.begin(), pages_.begin() + earlier, span)) continue;
      ClaimBlob(span, dataset.MaxKeySize());
      pages_.push_back(span);
    }
    std::ranges::inplace_merge(pages_, pages_.begin() + earlier);
  }

  void ClaimBlob(Span blob, std::uint64_t maxKeySize) {
    for (const Span& chunk : LocateBlob(container_->Source(), blob, maxKeySize)) Claim(chunk);
  }

  /// Notes a range that is in use. Neighbours are joined.
  void Claim(Span span) {
    if (span.length == 0) return;
    const auto key = std::ranges::lower_bound(payloads_, span.End(), {}, &Span::End);
    if (key == payloads_.end() || span.offset < key->offset) {
      throw Error(Format("the {} bytes at offset {} are not inside one key", span.length, span.offset));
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
    if (overlap != claimed_.end()) throw Error(Format("two extents overlap at offset {}", std::next(overlap)->offset));
  }

  const Container* container_;
  Verification result_;
  std::vector<Span> payloads_;  ///< Of all keys, by offset.
  std::vector<Span> claimed_;
  std::vector<Span> pages_;  ///< Those that are claimed, by offset.
  std::map<std::uint64_t, Recorded> recorded_;
  std::map<std::string, std::uint64_t> indices_;  ///< By name.
};

/// Reads and decompresses every page of the clusters [first, last).
void CheckPages(const StoredDataset& dataset, std::size_t first, std::size_t last) {
  std::vector<std::string> fields;
  for (const auto& field : dataset.Descriptor().GetTopLevelFields()) fields.push_back(field.GetFieldName());
  const std::vector<std::uint64_t> columns = dataset.AllColumns();
  ShapeCheck shapes(dataset.Descriptor(), fields, columns);
  Buffer scratch;
  PageStream(dataset, columns, {.first = 8 * kMiB, .most = 8 * kMiB}).Run(first, last, [&](const auto& slice) {
    for (const auto& [slot, page] : slice.pages) {
      if (!shapes.Decodes(slot)) page->Unzip(scratch);
    }
    shapes.Take(slice);
    return true;
  });
}

/// `counts` has the number of clusters of each RNTuple. Each rank takes a consecutive part of all these.
void CheckShare(const Group& group, const Container& container, ByteView counts) {
  std::uint64_t total = 0;
  for (Decoder in(counts); !in.AtEnd();) total += in.U64();
  const std::uint64_t first = total * group.Rank() / group.Size();
  const std::uint64_t last = total * (group.Rank() + 1) / group.Size();
  Decoder in(counts);
  std::uint64_t start = 0;
  for (const ListedKey& listed : container.Keys()) {
    if (!listed.isNewest || listed.key.className != rootio::kAnchorClass) continue;
    const std::uint64_t end = start + in.U64();
    const std::uint64_t from = std::clamp(first, start, end) - start;
    const std::uint64_t to = std::clamp(last, start, end) - start;
    const bool hasNone = end == std::exchange(start, end);  // Its schema is still to be checked.
    if (from == to && !(hasNone && group.IsRoot())) continue;
    InDataset(listed.path, [&] { CheckPages(StoredDataset(container, listed.key), from, to); });
  }
}

Verification VerifyTogether(const Group& group, const std::string& path) {
  std::shared_ptr<const Origin> source;
  group.Together([&] { source = OpenOrigin(path); });
  const auto check = [&](const std::function<void()>& step) {
    group.Together([&] {
      try {
        step();
      } catch (const IoError& error) {
        throw Error(Format("cannot tell whether '{}' is valid: {}", Redact(path), error.what()));
      } catch (const std::exception& error) {
        throw Error(Format("'{}' is not valid: {}", Redact(path), Describe(error)));
      }
    });
  };

  const Bytes version = group.Broadcast(source->GetVersion());
  std::optional<Container> container;
  Verification result;
  check([&] {
    if (!IsSameVersion(version, source->GetVersion())) ThrowChanged(source->Name());
    container.emplace(source);
    if (group.IsRoot()) result = Verifier(*container).Run();
  });
  Encoder mine;
  for (const Verification::DatasetReport& dataset : result.datasets) mine.U64(dataset.clusters);
  const Bytes counts = group.Broadcast(mine.Take());
  check([&] { CheckShare(group, container.value(), counts); });
  return result;
}

}  // namespace

Verification Verify(const std::string& path) { return VerifyTogether(Group(), path); }

Verification Verify(MPI_Comm comm, const std::string& path) {
  return WithGroup(comm, [&](const Group& group) { return VerifyTogether(group, path); });
}

}  // namespace sheaf

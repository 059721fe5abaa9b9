#include "sheaf/verify.hpp"

#include <algorithm>
#include <map>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/group.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/format/scanner.hpp"
#include "sheaf/format/stored_dataset.hpp"
#include "sheaf/read/opener.hpp"

namespace sheaf {
namespace {

/// The pages of a dataset that have a checksum, in file order.
struct PageList {
  std::string dataset;
  std::uint64_t maxKeySize = 0;
  std::vector<Span> pages;
};

/// Checks everything but the contents of pages, which it lists.
class Verifier {
 public:
  Verifier(const Container& container, std::vector<PageList>& pageLists)
      : container_(&container), pageLists_(&pageLists) {}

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

  /// Where each gap ends, by where it starts.
  std::map<std::uint64_t, std::uint64_t> ReadFreeList() const {
    constexpr std::uint16_t kWideSegment = 1000;
    const Head& head = container_->GetHead();
    std::map<std::uint64_t, std::uint64_t> gaps;
    if (head.freeList.offset == 0) return gaps;
    const Bytes list = container_->ReadPayload(container_->ReadKey(head.freeList.offset));
    for (Decoder in(list); !in.AtEnd();) {
      const bool isWide = in.U16() > kWideSegment;
      const std::uint64_t first = isWide ? in.U64() : in.U32();
      const std::uint64_t last = isWide ? in.U64() : in.U32();
      if (last >= head.end) break;  // The space after the file, which ends the list.
      if (first <= last) gaps[first] = last + 1;
    }
    return gaps;
  }

  void WalkKeys() {
    const Head& head = container_->GetHead();
    const ByteSource& source = container_->Source();
    std::uint64_t offset = Decoder(source.Read({.offset = 8, .length = 4})).U32();
    const std::map<std::uint64_t, std::uint64_t> freed = ReadFreeList();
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
      if (record->keys.back() != key.span) throw Error(Format("the key at {} is not its record's", key.span.offset));
      Claim({.offset = record->offset, .length = EncodedSize(*record)});
      result_.paddingBytes += record->paddingBytes;
      if (record->kind == RecordKind::kSchema) {
        recorded_[record->dataset] = {.name = DecodeSchemaAttachment(record->attachment).name,
                                      .schemaHash = record->schemaHash};
        return;
      }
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
    try {
      const StoredDataset dataset(*container_, listed.key);
      report.entries = dataset.Entries();
      report.clusters = dataset.Clusters().size();
      for (const Span& envelope : dataset.Envelopes()) ClaimBlob(envelope, dataset.MaxKeySize());
      ListPages(dataset, report);
      // Only a first cycle is as sheaf left it; ROOT may have appended to it since.
      for (const auto& [index, recorded] : recorded_) {
        if (recorded.name != listed.path || recorded.schemaHash != dataset.SchemaHash() || listed.key.cycle != 1)
          continue;
        if (recorded.clusters != report.clusters || recorded.entries != report.entries) {
          throw Error(Format("its footer lists {} clusters with {} entries, and its records {} with {}",
                             report.clusters, report.entries, recorded.clusters, recorded.entries));
        }
      }
    } catch (const IoError&) {
      throw;
    } catch (const std::exception& error) {
      throw Error(Format("dataset '{}': {}", listed.path, Describe(error)));
    }
  }

  void ListPages(const StoredDataset& dataset, Verification::DatasetReport& report) {
    PageList& list = pageLists_->emplace_back(report.name, dataset.MaxKeySize());
    for (const StoredDataset::Cluster& cluster : dataset.Clusters()) {
      std::map<Span, bool> distinct;
      for (std::uint64_t column = 0; column < dataset.CountColumns(); ++column) {
        for (const StoredPage& page : dataset.Locate(cluster, column).pages) {
          if (page.span.length == 0) continue;
          ++report.pages;
          if (!page.hasChecksum) ++report.pagesWithoutChecksum;
          distinct.emplace(page.span, page.hasChecksum);
        }
      }
      for (const auto& [span, hasChecksum] : distinct) {
        ClaimBlob(span, dataset.MaxKeySize());
        report.payloadBytes += span.length - (hasChecksum ? kChecksumSize : 0);
        if (hasChecksum) list.pages.push_back(span);
      }
    }
    std::ranges::sort(list.pages);
  }

  void ClaimBlob(Span blob, std::uint64_t maxKeySize) {
    for (const Span& chunk : LocateBlob(container_->Source(), blob, maxKeySize)) Claim(chunk);
  }

  /// Notes a range that is in use. Neighbours are joined, so that memory follows the clusters and not the pages.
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
  std::vector<PageList>* pageLists_;
  Verification result_;
  std::vector<Span> payloads_;  ///< Of all keys, by offset.
  std::vector<Span> claimed_;
  std::map<std::uint32_t, Recorded> recorded_;
};

/// One rank's consecutive part of each list.
Bytes EncodeShare(const std::vector<PageList>& lists, std::size_t rank, std::size_t ranks) {
  Encoder out;
  for (const PageList& list : lists) {
    const std::size_t first = list.pages.size() * rank / ranks;
    const std::size_t last = list.pages.size() * (rank + 1) / ranks;
    out.Blob(list.dataset).U64(list.maxKeySize).U64(last - first);
    for (std::size_t i = first; i < last; ++i) out.U64(list.pages[i].offset).U64(list.pages[i].length);
  }
  return out.Take();
}

void CheckShare(const ByteSource& source, ByteView share) {
  constexpr std::uint64_t kBatchBytes = 4 * kMiB;
  BlobReader reader;
  for (Decoder in(share); !in.AtEnd();) {
    const ByteView dataset = in.Blob();
    const std::uint64_t maxKeySize = in.U64();
    for (std::uint64_t left = in.U64(); left > 0;) {
      std::vector<Span> batch;
      for (std::uint64_t bytes = 0; left > 0 && bytes < kBatchBytes; --left) {
        bytes += batch.emplace_back(Span{.offset = in.U64(), .length = in.U64()}).length;
      }
      const std::vector<ByteView> pages = reader.Read(source, batch, maxKeySize);
      const auto bad = std::ranges::find_if_not(pages, HasValidChecksum);
      if (bad == pages.end()) continue;
      throw Error(Format("dataset '{}': the checksum of the page at offset {} is wrong", dataset,
                         batch[bad - pages.begin()].offset));
    }
  }
}

Verification VerifyTogether(const Group& group, const std::string& path) {
  constexpr int kShareTag = 1;
  std::shared_ptr<const ByteSource> source;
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

  Verification result;
  std::vector<PageList> lists;
  check([&] {
    if (group.IsRoot()) result = Verifier(Container(source), lists).Run();
  });
  for (int rank = 1; group.IsRoot() && rank < group.Size(); ++rank) {
    group.Send(EncodeShare(lists, rank, group.Size()), rank, kShareTag);
  }
  const Bytes share = group.IsRoot() ? EncodeShare(lists, 0, group.Size()) : group.Receive(0, kShareTag);
  check([&] { CheckShare(*source, share); });
  return result;
}

}  // namespace

Verification Verify(const std::string& path) { return VerifyTogether(Group(), path); }

Verification Verify(MPI_Comm comm, const std::string& path) {
  return WithGroup(comm, [&](const Group& group) { return VerifyTogether(group, path); });
}

}  // namespace sheaf

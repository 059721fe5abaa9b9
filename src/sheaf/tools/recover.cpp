#include "sheaf/recover.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "sheaf/base/format.hpp"
#include "sheaf/format/container.hpp"
#include "sheaf/format/extent.hpp"
#include "sheaf/format/scanner.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/storage/input_file.hpp"
#include "sheaf/storage/write_back.hpp"
#include "sheaf/write/publish.hpp"

namespace sheaf {
namespace {

constexpr std::uint64_t kBufferSize = 4 * kMiB;

/// Hands on the intact schemas, and the intact clusters that have one. Returns how many clusters are lost.
std::uint64_t Scan(const ByteSource& source, const Head& head, const Catalog& catalog, const Warn& warn,
                   const IntactRecordHandler& keep) {
  std::uint64_t orphans = 0;
  const std::uint64_t damaged = ScanRecords(source, head.uuid, [&](Record record, std::span<const ByteView> pages) {
    if (record.kind == RecordKind::kSchema || catalog.Knows(record)) {
      keep(std::move(record), pages);
    } else {
      ++orphans;
    }
  });
  if (catalog.Datasets().empty()) throw Error("it holds no intact schema, so nothing can be recovered");
  if (orphans > 0) warn(Format("{} clusters are lost with their dataset's damaged schema", orphans));
  return damaged + orphans;
}

/// Objects are written at commit, so only a file that was damaged afterwards has any.
void SalvageObjects(const std::shared_ptr<const ByteSource>& source, Catalog& catalog, const Warn& warn) {
  std::vector<std::string> lost;
  try {
    const Container container(source);
    const TypeSet types = container.ReadStreamerInfo();
    for (const ListedKey& listed : std::views::reverse(container.Keys())) {  // The oldest cycle first.
      const auto isListed = [&](const auto& dataset) { return dataset.second.schema.name == listed.path; };
      if (std::ranges::any_of(catalog.Datasets(), isListed)) continue;
      // References inside an object count from the start of its key, so the key must keep its length. What ROOT has
      // added since may also have data outside its key.
      const Key& key = listed.key;
      if (key.headerSize != MakeKey(key.className, key.name, key.title).headerSize ||
          key.className == rootio::kAnchorClass || rootio::IsTreeClass(key.className)) {
        lost.push_back(listed.path);
        continue;
      }
      catalog.Add(StoredObject{.path = listed.path,
                               .className = key.className,
                               .title = key.title,
                               .payload = container.ReadPayload(key),
                               .types = types});
    }
  } catch (const IoError&) {
    throw;
  } catch (const std::exception&) {
    warn("the end of the file is damaged, so any objects beside the datasets are lost");
  }
  if (!lost.empty()) warn(Format("not recovered: {}", ListNames(lost)));
}

/// Appends intact records to a new file, one after the other.
class Repacker {
 public:
  Repacker(OutputFile& output, const Head& head) : output_(&output), uuid_(head.uuid), end_(head.length) {}

  Record Append(Record record, std::span<const ByteView> pages) {
    std::vector<ByteView> blobs;
    std::map<std::uint64_t, std::size_t> blobAt;  // Merged pages stay merged.
    auto bytes = pages.begin();
    for (ColumnPages& column : record.content.columns) {
      for (Page& page : column.pages) {
        const auto [known, isNew] = blobAt.try_emplace(page.offset, blobs.size());
        if (isNew) blobs.push_back(*bytes);
        page.offset = known->second;
        ++bytes;
      }
    }
    const Geometry geometry{.maxKeySize = record.maxKeySize};
    record.file = uuid_;
    record.keys.clear();
    record.paddingBytes = 0;
    Extent extent(std::move(record), blobs, geometry);
    extent.MoveTo(end_);
    Stager stager(staging_, kBufferSize, end_, [&](std::uint64_t at, ByteView piece) {
      output_->WriteAt(at, piece);
      if (output_->IsBuffered()) writeBack_.Add(output_->GetDescriptor(), {.offset = at, .length = piece.size()}, true);
    });
    extent.Emit(stager);
    stager.Flush();
    end_ += extent.Length();
    return std::move(extent.GetRecord()).value();
  }

  std::uint64_t End() const { return end_; }

 private:
  OutputFile* output_;
  Uuid uuid_;
  std::uint64_t end_;
  Buffer staging_;
  WriteBack writeBack_;
};

/// Covers [from, to) with padding keys, and returns how many bytes they hold.
std::uint64_t Bridge(OutputFile& output, std::uint64_t from, std::uint64_t to) {
  if (to > from && to - from < kPaddingKeySize) throw Error(Format("its extents do not line up at offset {}", from));
  std::uint64_t padding = 0;
  while (from < to) {
    const std::uint64_t length = to - from > kGiB + kPaddingKeySize ? kGiB : to - from;
    output.WriteAt(from, EncodePaddingKey({.offset = from, .length = length}));
    padding += length - kPaddingKeySize;
    from += length;
  }
  return padding;
}

/// Makes the keys one chain again, up to the returned offset: past all that the file holds, so that a tail written
/// there destroys nothing.
std::uint64_t MendChain(OutputFile& output, const ByteSource& source, const Head& head, const Catalog& catalog,
                        std::uint64_t& padding) {
  std::uint64_t end = head.length;
  for (const Span& key : catalog.Keys()) {
    padding += Bridge(output, end, key.offset);
    output.WriteAt(key.offset, EncodeBlobKey(key));
    end = key.End();
  }
  const std::uint64_t tail = source.Size() <= end ? end : std::max(source.Size(), end + kPaddingKeySize);
  padding += Bridge(output, end, tail);
  return tail;
}

void Report(const Catalog& catalog, Recovery& recovery) {
  for (const auto& [index, dataset] : catalog.Datasets()) {
    auto& total = recovery.datasets.emplace_back(dataset.schema.name, dataset.clusters.size());
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<const Record*>> byWriter;
    for (const Record& cluster : dataset.clusters) byWriter[{cluster.rank, cluster.writer}].push_back(&cluster);
    for (const auto& [id, clusters] : byWriter) {
      auto& writer = recovery.writers.emplace_back(dataset.schema.name, id.first, id.second, clusters.size());
      for (const Record* cluster : clusters) writer.entries += cluster->content.entries;
      writer.missingClusters = std::ranges::max(clusters, {}, &Record::sequence)->sequence + 1 - clusters.size();
      total.entries += writer.entries;
    }
  }
}

Recovery RecoverInPlace(const std::shared_ptr<const ByteSource>& source, const Head& head, const std::string& path,
                        const Warn& warn) {
  OutputFile output(source->Name(), path);
  Catalog catalog;
  Recovery recovery;
  recovery.damagedClusters =
      Scan(*source, head, catalog, warn, [&](Record record, auto /*pages*/) { catalog.Add(std::move(record)); });
  if (head.IsCommitted()) SalvageObjects(source, catalog, warn);
  catalog.Seal(head.length);
  std::uint64_t padding = 0;
  const std::uint64_t tail = MendChain(output, *source, head, catalog, padding);
  recovery.summary = Publish(output, head, catalog, tail, kBufferSize);
  recovery.summary.paddingBytes += padding;
  Report(catalog, recovery);
  return recovery;
}

Recovery RecoverByCopy(const std::shared_ptr<const ByteSource>& source, const Head& old, const std::string& path,
                       const Warn& warn) {
  // The usual input is the output's own NAME.partial, so the copy needs another working name.
  OutputFile output(path, {.layoutOf = source->Name(), .suffix = ".recovering", .warn = warn});
  try {
    Head head;
    head.name = StoredFileName(path);
    head.uuid = RandomUuid();
    head.compression = old.compression;
    head.length = EncodeHead(head).size();
    WriteHead(output, head);

    Repacker repacker(output, head);
    Catalog catalog;
    Recovery recovery;
    recovery.damagedClusters = Scan(*source, old, catalog, warn, [&](Record record, std::span<const ByteView> pages) {
      catalog.Add(repacker.Append(std::move(record), pages));
    });
    if (old.IsCommitted()) SalvageObjects(source, catalog, warn);
    catalog.Seal(head.length);
    recovery.summary = Publish(output, head, catalog, repacker.End(), kBufferSize);
    Report(catalog, recovery);
    return recovery;
  } catch (...) {
    output.GiveUp(false);
    throw;
  }
}

}  // namespace

Recovery Recover(const std::string& input, const std::string& output, const RecoverOptions& options) {
  const auto source = OpenInput(input);
  std::error_code ignored;
  if (!options.inPlace && (std::filesystem::equivalent(input, output, ignored) ||
                           std::filesystem::equivalent(input, output + ".recovering", ignored))) {
    throw UsageError(Format("the output '{}' is also the input; name another, or recover in place", output));
  }
  try {
    RequireNotLive(input);
    const Head head = ReadHead(*source);
    if (head.length == 0) throw Error("sheaf did not write it, so it has no cluster records");
    rootio::Initialize();
    const Warn warn = options.onWarning ? options.onWarning : PrintWarning;
    return options.inPlace ? RecoverInPlace(source, head, output, warn) : RecoverByCopy(source, head, output, warn);
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(Format("cannot recover '{}': {}", input, Describe(error)));
  }
}

}  // namespace sheaf

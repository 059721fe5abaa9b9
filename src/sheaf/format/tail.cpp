#include "sheaf/format/tail.hpp"

#include <algorithm>
#include <limits>
#include <list>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/attribute_sets.hpp"
#include "sheaf/format/extent.hpp"
#include "sheaf/format/list_writer.hpp"
#include "sheaf/format/object_index.hpp"
#include "sheaf/rootio/compression.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/types.hpp"

namespace sheaf {
namespace {

/// ROOT does not compress smaller keys either.
constexpr std::size_t kSmallestToCompress = 256;

/// Lays out directories and the keys that they list, in memory: a directory points ahead to its key list.
class DirectoryWriter {
 public:
  DirectoryWriter(std::uint64_t offset, std::uint32_t compression) : start_(offset), compression_(compression) {}

  /// Writes the objects whose paths start with `prefix`, then the key list of `directory`, and returns its place.
  Span WriteContents(const Key& directory, const std::string& prefix, const std::vector<const StoredObject*>& objects) {
    std::vector<Key> listed;
    std::map<std::string, std::uint16_t> cycles;
    std::map<std::string, std::vector<const StoredObject*>> folders;
    for (const StoredObject* object : objects) {
      const std::string name = object->path.substr(prefix.size());
      if (const std::size_t slash = name.find('/'); slash != std::string::npos) {
        folders[name.substr(0, slash)].push_back(object);
        continue;
      }
      if (name.empty()) continue;  // The folder itself.
      Key key = MakeKey(object->className, name, object->title);
      key.directory = directory.span.offset;
      key.cycle = ++cycles[name];
      if (key.cycle > std::numeric_limits<std::int16_t>::max()) {
        throw Error(Format("more than 32767 objects are named '{}'", object->path));
      }
      // ROOT takes the first key of a name for its newest cycle.
      const auto place = key.cycle == 1 ? listed.end() : std::ranges::find(listed, name, &Key::name);
      const Span span = listed.insert(place, WriteKey(key, object->payload, true))->span;
      if (object->className == rootio::kAnchorClass) continue;
      index_.objects.push_back(
          {.path = object->path, .key = span, .checksum = Checksum(View().substr(span.offset - start_))});
      index_.types.insert(object->types.begin(), object->types.end());
    }
    for (const auto& [name, contents] : folders) {
      if (cycles.contains(name)) throw Error(Format("'{}{}' names both an object and a folder", prefix, name));
      listed.push_back(WriteFolder(directory, prefix + name, contents));
    }

    Encoder list;
    list.U32(listed.size());
    for (const Key& key : listed) list.Raw(EncodeKey(key));
    Key key = MakeKey(directory.className, directory.name, directory.title);
    key.directory = directory.span.offset;
    return WriteKey(key, list.View(), false).span;
  }

  Key WriteKey(Key key, ByteView payload, bool mayCompress) {
    const Bytes stored = rootio::Zip(payload, mayCompress && payload.size() > kSmallestToCompress ? compression_ : 0);
    key.span = {.offset = Offset(), .length = key.headerSize + stored.size()};
    key.objectSize = payload.size();
    bytes_ += EncodeKey(key) + stored;
    return key;
  }

  /// Of the objects written so far, if there are any.
  void WriteIndex(const Uuid& uuid) {
    if (index_.objects.empty()) return;
    WriteKey(MakeKey("RBlob", "", ""), EncodeObjectIndex(index_, uuid, Offset() + kBlobKeySize), false);
  }

  std::uint64_t Offset() const { return start_ + bytes_.size(); }
  ByteView View() const { return bytes_; }

 private:
  Key WriteFolder(const Key& parent, const std::string& path, const std::vector<const StoredObject*>& objects) {
    const auto own = std::ranges::find(objects, path + "/", &StoredObject::path);
    Key key = MakeKey("TDirectory", LeafName(path), own == objects.end() ? LeafName(path) : (*own)->title);
    key.directory = parent.span.offset;
    key = WriteKey(key, Bytes(kDirectorySize, '\0'), false);
    const Directory directory{.offset = key.span.offset,
                              .parent = parent.span.offset,
                              .nameBytes = key.headerSize,
                              .keyList = WriteContents(key, path + "/", objects)};
    bytes_.replace(key.Payload().offset - start_, kDirectorySize, EncodeDirectory(directory, RandomUuid()));
    return key;
  }

  std::uint64_t start_;
  std::uint32_t compression_;
  Bytes bytes_;
  ObjectIndex index_;
};

/// Writes what a dataset needs beyond its clusters.
class DatasetEnder {
 public:
  DatasetEnder(const Catalog::Dataset& dataset, std::uint32_t compression, Stager& stager)
      : dataset_(&dataset), compression_(compression), stager_(&stager) {}

  /// Returns the anchor.
  StoredObject End(const ByteSource* written) {
    StoredObject anchor{.path = dataset_->schema.name, .className = rootio::kAnchorClass};
    anchor.types = dataset_->schema.schema.types;
    anchor.types.insert(dataset_->streamedTypes.begin(), dataset_->streamedTypes.end());
    std::vector<rootio::LinkedSet> sets;
    for (const auto& [name, set] : CollectAttributeSets(*dataset_)) {
      sets.push_back({.name = name, .anchor = StoreAttributes(set, anchor.types)});
    }

    anchor.payload =
        StoreEnvelopes(dataset_->schema.schema.header, dataset_->listed ? *dataset_->listed : StoreLists(written),
                       dataset_->streamedTypes, sets, anchor.types);
    return anchor;
  }

 private:
  std::vector<rootio::ClusterGroup> StoreLists(const ByteSource* written) {
    std::vector<const Record*> clusters;
    clusters.reserve(dataset_->clusters.size());
    for (const Record& record : dataset_->clusters) clusters.push_back(&record);
    ListOutput output{.offset = stager_->Offset(),
                      .compression = compression_,
                      .write = [this](Span /*range*/, const auto& emit) { emit(*stager_); },
                      .written = [written] { return written; }};
    ListWriter writer(Group(), *dataset_, clusters, output);
    std::vector<rootio::ClusterGroup> groups;
    std::size_t first = 0;
    for (const std::size_t end : CutIntoGroups(*dataset_, 1)) {
      groups.push_back(writer.WriteRound(std::span(clusters).subspan(first, end - first)).value());
      first = end;
    }
    return groups;
  }

  Span StoreBlob(ByteView blob, std::uint64_t maxKeySize) {
    Extent extent(blob, {.maxKeySize = maxKeySize});
    extent.MoveTo(stager_->Offset());
    extent.Emit(*stager_);
    return {.offset = extent.BlobOffset(), .length = blob.size()};
  }

  Page StorePage(ByteView packed, std::uint32_t elements) {
    const Bytes sealed = SealPage(packed, compression_);
    return {.offset = StoreBlob(sealed, dataset_->maxKeySize).offset,
            .size = static_cast<std::uint32_t>(sealed.size() - kChecksumSize),
            .elements = elements};
  }

  rootio::EnvelopeLink StoreEnvelope(ByteView envelope) {
    return {.stored = StoreBlob(rootio::Zip(envelope, compression_), dataset_->maxKeySize), .size = envelope.size()};
  }

  Bytes StoreEnvelopes(ByteView header, std::span<const rootio::ClusterGroup> groups, const TypeSet& streamedTypes,
                       std::span<const rootio::LinkedSet> sets, TypeSet& fileTypes) {
    const auto store = [this](ByteView envelope) { return StoreEnvelope(envelope); };
    return rootio::StoreEnvelopes(header, groups, streamedTypes, sets, dataset_->maxKeySize, store, fileTypes);
  }

  rootio::EnvelopeLink StoreAttributes(const AttributeSet& set, TypeSet& fileTypes) {
    fileTypes.insert(set.schema.types.begin(), set.schema.types.end());
    std::vector<rootio::Words> rows;
    for (const AttributeRow& row : set.rows) {
      rootio::Words& words = rows.emplace_back(rootio::Words{row.first, row.length});
      words.insert(words.end(), row.values.begin(), row.values.end());
    }
    ClusterPages cluster{.entries = rows.size(), .compression = compression_, .columns = {}};
    for (const auto& [bytes, elements] : rootio::JoinRows(set.schema.header, rows)) {
      std::vector<Page>& pages = cluster.columns.emplace_back().pages;
      if (elements > 0) pages.push_back(StorePage(bytes, elements));
    }
    std::vector<rootio::ClusterGroup> groups;
    if (!rows.empty()) {
      rootio::PageListBuilder list(set.schema.header);
      const std::vector<std::uint64_t> none = list.Counts();
      list.Begin(1, 0);
      list.Add(cluster);
      groups.push_back({.entries = rows.size(), .clusters = 1, .pageList = StoreEnvelope(list.Finish(none, {}))});
    }
    const Bytes anchor = StoreEnvelopes(set.schema.header, groups, {}, {}, fileTypes);
    return {.stored = StoreBlob(anchor, kRootMaxKeySize), .size = anchor.size()};
  }

  const Catalog::Dataset* dataset_;
  std::uint32_t compression_;
  Stager* stager_;
};

/// The free list has one segment, from the end of the file on. ROOT extends it as it needs, but takes it to reach
/// at least its limit for 32-bit offsets.
Span WriteFreeList(const Head& head, DirectoryWriter& writer) {
  constexpr std::uint64_t kSegmentSize = 18;
  constexpr std::uint16_t kWideSegment = 1001;
  constexpr std::uint64_t kStep = 1'000'000'000;
  const Key key = MakeKey("TFile", head.name, head.title);
  const std::uint64_t end = writer.Offset() + key.headerSize + kSegmentSize;
  const std::uint64_t last = std::max(2 * kStep, RoundUp(end + 1, kStep));
  return writer.WriteKey(key, Encoder().U16(kWideSegment).U64(end).U64(last).View(), false).span;
}

}  // namespace

bool TailMayReadPages(const Catalog& catalog) {
  return std::ranges::any_of(catalog.Datasets(), [](const auto& dataset) {
    return !dataset.second.listed && MayReadCounters(dataset.second);
  });
}

Head WriteTail(const Catalog& catalog, Head head, Stager& stager, const ByteSource* written) {
  std::list<StoredObject> anchors;
  std::vector<const StoredObject*> objects;
  for (const auto& [index, dataset] : catalog.Datasets()) {
    objects.push_back(&anchors.emplace_back(DatasetEnder(dataset, head.compression, stager).End(written)));
  }
  for (const StoredObject& object : catalog.Objects()) objects.push_back(&object);
  TypeSet types;
  for (const StoredObject* object : objects) types.insert(object->types.begin(), object->types.end());

  DirectoryWriter writer(stager.Offset(), head.compression);
  head.keyList = writer.WriteContents(MakeKey("TFile", head.name, head.title, kFirstKeyOffset), "", objects);
  writer.WriteIndex(head.uuid);
  const Key info = MakeKey("TList", "StreamerInfo", "Doubly linked list");
  head.streamerInfo = writer.WriteKey(info, rootio::EncodeStreamerInfoKey(types, info.headerSize), true).span;
  head.freeList = WriteFreeList(head, writer);
  head.end = writer.Offset();
  stager.Append(writer.View());
  return head;
}

}  // namespace sheaf

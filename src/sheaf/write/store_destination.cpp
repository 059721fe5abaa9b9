// An object store as the destination. Writers put their pages and share nothing. At commit, rank 0 lays the extents
// end to end as a file would have them, stores all of that file that is not pages, and then switches the anchor.
#include <algorithm>
#include <atomic>
#include <mutex>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/clock.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/pool.hpp"
#include "sheaf/format/tail.hpp"
#include "sheaf/objstore/generations.hpp"
#include "sheaf/objstore/manifest.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/write/destination.hpp"
#include "sheaf/write/publish.hpp"

namespace sheaf {
namespace {

Put MakePut(const PageBlob& blob, const Extent& extent) {
  Put put{.id = PageBlobId(blob.at)};
  std::uint64_t offset = blob.offset;
  for (const std::uint32_t size : blob.valueSizes) {
    put.values.push_back(extent.Pieces({.offset = offset, .length = size}));
    offset += size;
  }
  return put;
}

class StoreDestination final : public Destination {
 public:
  StoreDestination(const Group& group, std::string url, const Opening& opening, Failure& failure)
      : group_(group),
        failure_(&failure),
        url_(std::move(url)),
        options_(opening.options),
        head_(opening.head),
        queues_([this] { return store_->OpenQueue(); }, options_.queue == "persistent") {}

  /// Collective. Returns the store's kind.
  std::string Open() {
    group_.Together([&] { store_ = OpenStore(url_, {.objectClass = options_.objectClass}); });
    generation_ = Decoder(group_.OnRoot([&] {
                    std::uint64_t generation = 0;
                    queues_.Use([&](Queue& queue) {
                      CurrentGeneration(queue);  // What cannot be replaced is refused now, not after the work.
                      generation = BeginGeneration(*store_, queue);
                    });
                    return Encoder().U64(generation).Take();
                  })).U64();
    mayRemove_ = group_.IsRoot();
    group_.Together([&] {
      queues_.Use([&](Queue& queue) {
        if (IsGenerationIntact(queue, generation_)) return;
        throw Error(Format("'{}' is not the store that rank 0 writes to; all ranks must share it", url_));
      });
    });
    return store_->Kind();
  }

  std::string Name() const override { return url_; }

  void Place(Extent& extent, Lane& lane) override {
    extent.MoveTo(0);
    const Record& record = extent.GetRecord().value();
    std::vector<PageBlob> blobs = MapCluster(record.content, {.hasObjectPerPage = options_.mapping == "page",
                                                              .coalesces = options_.coalesce,
                                                              .spliceSize = options_.spliceSize});
    const std::uint64_t firstObject = objects_.fetch_add(blobs.empty() ? 0 : blobs.back().at.object + 1);
    std::vector<Put> puts;
    for (PageBlob& blob : blobs) {
      blob.at.generation = generation_;
      blob.at.writer = group_.Rank();
      blob.at.object += firstObject;
      puts.push_back(MakePut(blob, extent));
    }
    if (!puts.empty()) {
      const ScopedTimer timer(lane.writeSeconds);
      queues_.Use([&](Queue& queue) {
        const std::size_t step = options_.vectorWrites ? puts.size() : 1;
        for (std::size_t first = 0; first < puts.size(); first += step) queue.Write({&puts[first], step});
      });
    }
    const std::scoped_lock lock(mutex_);
    placed_.Blob(EncodeRecord(record)).Blob(EncodeIndex(blobs));
  }

  std::vector<Record> Finish() override {
    std::vector<Record> records;
    std::uint64_t end = head_.length;
    skeleton_.assign(end, '\0');
    group_.Gather(placed_.View(), [&](ByteView placed) {
      failure_->Catch([&] {
        for (Decoder in(placed); !in.AtEnd();) {
          Record& record = records.emplace_back(DecodeRecord(in.Blob()));
          Append(record, DecodeIndex(in.Blob(), generation_), end);
          end = record.keys.back().End();
        }
      });
    });
    return records;
  }

  Summary Publish(const Catalog& catalog, std::uint64_t end) override {
    Buffer buffer;
    Stager stager(buffer, kMiB, end, [&](std::uint64_t /*offset*/, ByteView bytes) { skeleton_ += bytes; });
    const Head committed = WriteTail(catalog, head_, stager);
    stager.Flush();
    const Bytes head = EncodeHead(committed);
    skeleton_.replace(0, head.size(), head);
    const StoreAnchor anchor{.generation = generation_,
                             .fileSize = committed.end,
                             .skeletonSize = skeleton_.size(),
                             .indexSize = index_.size(),
                             .indexChecksum = Checksum(index_)};
    const Bytes metadata = std::move(skeleton_) + index_;
    std::vector<Put> puts;
    for (std::size_t offset = 0; offset < metadata.size(); offset += kMetadataBlobSize) {
      puts.push_back({.id = MetadataBlobId(generation_, puts.size()),
                      .values = {{ByteView(metadata).substr(offset, kMetadataBlobSize)}}});
    }
    queues_.Use([&](Queue& queue) {
      queue.Write(puts);
      SwitchAnchor(queue, anchor);
    });
    return Summarize(catalog, committed);
  }

  std::string GiveUp(bool /*hasClusters*/) noexcept override {
    if (std::exchange(mayRemove_, false)) RemoveOrWarn(generation_, "what was written");
    return {};
  }

 private:
  /// Moves an extent and its blobs to `offset`, and adds the rest of it to the skeleton.
  void Append(Record& record, std::vector<PageBlob> blobs, std::uint64_t offset) {
    Relocate(record, offset);
    for (PageBlob& blob : blobs) blob.offset += offset;
    index_ += EncodeIndex(blobs);
    for (const Span& key : record.keys) skeleton_ += EncodeBlobKey(key);
    skeleton_ += EncodeRecord(record);  // It leads the last key.
  }

  std::optional<std::uint64_t> CurrentGeneration(Queue& queue) const {
    try {
      const std::optional<StoreAnchor> anchor = ReadStoreAnchor(queue);
      return anchor ? std::optional(anchor->generation) : std::nullopt;
    } catch (const DamagedAnchorError&) {
      return std::nullopt;  // Its blobs will be listed as unfinished.
    } catch (const Error& error) {
      throw Error(Format("cannot write '{}': {}", url_, error.what()));
    }
  }

  void SwitchAnchor(Queue& queue, const StoreAnchor& anchor) {
    if (!IsGenerationIntact(queue, generation_)) {
      throw Error(Format("what was written to '{}' has been removed by another process", url_));
    }
    const std::optional<std::uint64_t> replaced = CurrentGeneration(queue);
    mayRemove_ = false;  // A write that reports an error may still take effect.
    WriteStoreAnchor(queue, anchor);
    if (replaced) RemoveOrWarn(*replaced, "the dataset that was replaced");
  }

  void RemoveOrWarn(std::uint64_t generation, const char* what) noexcept {
    try {
      RemoveGeneration(*store_, *store_->OpenQueue(), generation);
    } catch (const std::exception& error) {
      options_.onWarning(Format("{} still takes space ({}); 'sheaf store remove --unfinished {}' frees it", what,
                                Describe(error), url_));
    }
  }

  Group group_;
  Failure* failure_;
  std::string url_;
  WriteOptions options_;
  Head head_;
  std::unique_ptr<Store> store_;
  Pool<Queue> queues_;
  std::uint64_t generation_ = 0;
  bool mayRemove_ = false;
  std::atomic<std::uint64_t> objects_ = 0;
  std::mutex mutex_;  ///< Guards `placed_`.
  Encoder placed_;    ///< Each extent's record and blobs, as if it were at offset 0.
  Bytes skeleton_;
  Bytes index_;
};

}  // namespace

void OpenStoreDestination(const Group& group, const std::string& url, Opening& opening, Failure& failure) {
  WriteOptions& options = opening.options;
  if (options.mapping == "auto") options.mapping = "locality";
  if (options.mapping == "page") {
    options.coalesce = false;
    options.spliceSize = 0;
  }
  Head& head = opening.head;
  head.name = StoredFileName(url);
  const Uuid uuid = RandomUuid();
  std::ranges::copy(group.Broadcast(Bytes(uuid.data(), uuid.size())), head.uuid.begin());
  head.compression = options.compression;
  head.length = EncodeHead(head).size();

  auto store = std::make_unique<StoreDestination>(group, url, opening, failure);
  try {
    opening.layout.fileSystem = store->Open();
  } catch (...) {
    store->GiveUp(false);
    throw;
  }
  opening.destination = std::move(store);
}

}  // namespace sheaf

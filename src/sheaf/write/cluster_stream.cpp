#include "sheaf/write/cluster_stream.hpp"

#include <utility>

#include "sheaf/base/clock.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

/// A smaller cluster is written in less time than a thread takes to start and be waited for.
constexpr std::uint64_t kSmallestBehind = 256 * kKiB;
/// A writer whose pages are all smaller gains nothing from threads that seal.
constexpr std::size_t kSmallestQueued = 16 * kKiB;

}  // namespace

ClusterStream::ClusterStream(Record identity, const StreamSettings& settings, Place place)
    : identity_(std::move(identity)), settings_(settings), place_(std::move(place)), sealer_(settings.sealing) {}

void ClusterStream::Await() {
  if (behind_.valid()) behind_.get();
  sealer_.Memory().TakeBack(std::exchange(lent_, {}));
}

void ClusterStream::MakeRoom(std::size_t size) {
  if (!behind_.valid()) return;
  const bool isFull = sealer_.Cluster().storedBytes + size > settings_.headStart;
  if (isFull || behind_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) Await();
}

void ClusterStream::StartQueue() {
  const std::size_t threads = std::exchange(settings_.sealThreads, {})();
  if (threads < 2 || settings_.sealing.compression == 0 || settings_.placesEachPage) return;
  queue_.emplace(settings_.sealing, threads, [this](const SealQueue::Job& job) {
    Keep(job.columns.front(), job.elements, job.stored, job.packed.size());
    for (const std::uint32_t column : std::span(job.columns).subspan(1)) {
      sealer_.RepeatPage(column);
      NotePage(column);
    }
  });
}

void ClusterStream::FinishQueue() {
  const ScopedTimer timer(sealSeconds_);
  if (queue_) queue_->Finish();
}

std::span<char> ClusterStream::BeginPage(std::size_t packedSize) {
  if (settings_.sealThreads && packedSize >= kSmallestQueued) StartQueue();
  if (queue_) {
    const ScopedTimer timer(sealSeconds_);
    return queue_->BeginPage(packedSize);
  }
  MakeRoom(packedSize);
  return sealer_.BeginPage(packedSize);
}

void ClusterStream::EndPage(std::uint32_t column, std::uint32_t elements) {
  if (queue_) {
    queue_->EndPage(column, elements);
    return;
  }
  {
    const ScopedTimer timer(sealSeconds_);
    sealer_.EndPage(column, elements);
  }
  NotePage(column);
}

bool ClusterStream::RepeatPage(std::uint32_t column) {
  if (!settings_.sealing.mergesEqualPages || settings_.placesEachPage) return false;
  if (queue_) return queue_->RepeatPage(column);
  sealer_.RepeatPage(column);
  NotePage(column);
  return true;
}

void ClusterStream::Keep(std::uint32_t column, std::uint32_t elements, ByteView bytes, std::size_t packedSize) {
  MakeRoom(bytes.size());
  sealer_.AddCompressedPage(column, elements, bytes, packedSize);
  NotePage(column);
}

void ClusterStream::AddCompressedPage(std::uint32_t column, std::uint32_t elements, ByteView bytes,
                                      std::size_t packedSize) {
  FinishQueue();
  MakeRoom(bytes.size());
  {
    const ScopedTimer timer(sealSeconds_);
    sealer_.AddCompressedPage(column, elements, bytes, packedSize);
  }
  NotePage(column);
}

void ClusterStream::NotePage(std::uint32_t column) {
  SealedCluster& cluster = sealer_.Cluster();
  std::vector<Page>& pages = cluster.content.columns[column].pages;
  const ByteView blob = cluster.blobs[pages.back().offset];
  open_.pagesDigest += PageDigest(column, pages.size() - 1, blob);
  if (!settings_.placesEachPage) return;

  Extent extent(blob, settings_.geometry);
  place_(extent);
  pages.back().offset = extent.BlobOffset();
  open_.keys.insert(open_.keys.end(), extent.Keys().begin(), extent.Keys().end());
  open_.paddingBytes += extent.Padding();
  sealer_.DropBlobs();
}

void ClusterStream::SuppressColumn(std::uint32_t column) {
  sealer_.Cluster().content.columns.at(column).suppressed = true;
}

bool ClusterStream::PlaceBehind(const std::shared_ptr<Extent>& extent) {
  try {
    behind_ = std::async(std::launch::async, [this, extent] { place_(*extent); });
  } catch (const std::system_error&) {
    return false;
  }
  lent_ = sealer_.Memory().Lend();
  return true;
}

void ClusterStream::PlaceAttributes() {
  Record record = identity_;
  record.kind = RecordKind::kAttributes;
  record.notes = attributes_.Take({});
  if (record.notes.empty()) return;
  Extent extent(std::move(record), {}, settings_.geometry);
  place_(extent);
}

std::uint64_t ClusterStream::EndCluster(std::uint64_t entries, const TypeSet& streamedTypes) {
  FinishQueue();
  const SealedCluster& cluster = sealer_.Cluster();
  const std::uint64_t storedBytes = cluster.storedBytes;
  Record record = identity_;
  record.keys = std::move(open_.keys);
  record.pagesDigest = open_.pagesDigest;
  record.paddingBytes = open_.paddingBytes;
  record.payloadBytes = storedBytes;
  record.uncompressedBytes = cluster.uncompressedBytes;
  record.content = cluster.content;
  record.content.entries = entries;
  // Every cluster carries the classes that its streamer fields need, so none depends on another surviving a crash.
  record.attachment = EncodeTypesAttachment(streamedTypes);
  record.notes = attributes_.Take({.offset = record.firstEntry, .length = entries});
  if (covers_) record.covered = entries + std::exchange(skipped_, 0);
  Pass(record.covered);
  identity_.firstEntry += entries;

  const auto extent = std::make_shared<Extent>(std::move(record), cluster.blobs, settings_.geometry);
  Await();
  if (settings_.headStart == 0 || storedBytes < kSmallestBehind || !PlaceBehind(extent)) place_(*extent);
  ++identity_.sequence;
  open_ = {};
  sealer_.Clear();
  return storedBytes;
}

}  // namespace sheaf

#include "sheaf/write/store_commit.hpp"

#include "sheaf/base/checksum.hpp"
#include "sheaf/format/packed_pages.hpp"
#include "sheaf/format/shared_lists.hpp"
#include "sheaf/format/tail.hpp"
#include "sheaf/objstore/assembly.hpp"
#include "sheaf/objstore/virtual_file.hpp"

namespace sheaf {

StoreCommit::StoreCommit(const Group& group, std::string url, StoreSettings settings, Head head,
                         const StoreAnchor& anchor, MetadataWriter::Write write)
    : group_(group),
      url_(std::move(url)),
      settings_(std::move(settings)),
      head_(std::move(head)),
      anchor_(anchor),
      metadata_(anchor, std::move(write)) {}

void StoreCommit::Note(Record record, std::span<const PageBlob> blobs) {
  Pack(record);
  Noted noted{.record = std::move(record), .index = EncodeIndex(blobs)};
  noted.index.shrink_to_fit();
  const std::scoped_lock lock(mutex_);
  noted_.push_back(std::move(noted));
  for (const PageBlob& blob : blobs) pageBytes_ += blob.Size();
}

std::vector<Record> StoreCommit::Finish(Failure& failure) {
  std::uint64_t length = 0;
  std::uint64_t indexSize = 0;
  for (const auto& [record, index] : noted_) {
    length += record.keys.back().End();
    indexSize += index.size();
  }
  const std::vector<std::uint64_t> before = group_.SumsBefore({length, pageBytes_});
  const std::vector<std::uint64_t> totals = group_.Sums({length, pageBytes_, indexSize, failure.IsSet() ? 1U : 0U});
  end_ = head_.length + totals[0];
  pageBytes_ = totals[1];
  std::vector<Record> records;
  if (totals[3] > 0) return records;

  Bytes ownIndex;
  std::map<int, Bytes> parcels;
  failure.Catch([&] {
    ownIndex.reserve(group_.IsRoot() ? totals[2] : indexSize);
    records.reserve(noted_.size());
    std::uint64_t offset = head_.length + before[0];
    std::uint64_t inSkeleton = offset - before[1];
    for (auto& [record, index] : std::exchange(noted_, {})) {
      std::vector<PageBlob> blobs = DecodeIndex(index, anchor_.generation);
      const Bytes skeleton = LayDown(record, blobs, offset);
      metadata_.Add(inSkeleton, skeleton);
      inSkeleton += skeleton.size();
      offset = record.keys.back().End();
      ownIndex += EncodeIndex(blobs);
      records.push_back(std::move(record));
    }
    parcels = metadata_.HandOver(group_.Rank(), group_.Size(), end_ - pageBytes_);
  });
  parcels = group_.Exchange(std::move(parcels));
  // What is missing after another rank's failure is no fault of its own.
  if (group_.Sum(failure.IsSet() ? 1 : 0) > 0) return records;
  failure.Catch([&] { metadata_.TakeOver(group_.Rank(), parcels); });
  if (group_.IsRoot()) index_.swap(ownIndex);
  group_.Gather(ownIndex, [&](ByteView index) { failure.Catch([&] { index_ += index; }); });
  return records;
}

WriteAt StoreCommit::TailWriter() {
  return [this](std::uint64_t offset, ByteView bytes) { metadata_.Add(offset - pageBytes_, bytes); };
}

std::shared_ptr<const ByteSource> StoreCommit::OpenPages(ByteView index) const {
  return OpenStoredPages(
      url_, settings_, {.generation = anchor_.generation, .fileSize = end_, .skeletonSize = end_ - pageBytes_}, index);
}

void StoreCommit::WriteLists(Catalog& catalog, std::span<const Record> held) {
  const Bytes index = group_.Broadcast(TailMayReadPages(catalog) ? index_ : Bytes());
  Buffer buffer;
  std::shared_ptr<const ByteSource> written;
  ListOutput lists{.offset = end_, .compression = head_.compression};
  lists.write = [&](Span range, const auto& emit) {
    Stager stager(buffer, kMiB, range.offset, TailWriter());
    emit(stager);
    stager.Flush();
  };
  lists.written = [&] {
    if (!written) written = OpenPages(index);
    return written.get();
  };
  WriteListsTogether(group_, catalog, held, lists);
  std::map<int, Bytes> parcels;
  group_.Together([&] { parcels = metadata_.HandOver(group_.Rank(), group_.Size(), lists.offset - pageBytes_); });
  parcels = group_.Exchange(std::move(parcels));
  group_.Together([&] { metadata_.TakeOver(group_.Rank(), parcels); });
}

StoreAnchor StoreCommit::End(const Catalog& catalog) {
  const auto written = TailMayReadPages(catalog) ? OpenPages(index_) : nullptr;
  Buffer buffer;
  Stager stager(buffer, kMiB, std::max(end_, catalog.ListsEnd()), TailWriter());
  head_ = WriteTail(catalog, head_, stager, written.get());
  stager.Flush();

  const StoreAnchor anchor{.generation = anchor_.generation,
                           .fileSize = head_.end,
                           .skeletonSize = head_.end - pageBytes_,
                           .indexSize = index_.size(),
                           .indexChecksum = Checksum(index_),
                           .edition = anchor_.edition};
  metadata_.Add(anchor.skeletonSize, index_);
  Bytes head = EncodeHead(head_);
  head.resize(head_.length);
  metadata_.Add(0, head);
  metadata_.Finish();
  return anchor;
}

}  // namespace sheaf

#include "sheaf/objstore/assembly.hpp"

#include "sheaf/base/checksum.hpp"
#include "sheaf/format/packed_pages.hpp"
#include "sheaf/format/tail.hpp"
#include "sheaf/objstore/virtual_file.hpp"

namespace sheaf {

Bytes LayDown(Record& record, std::span<PageBlob> blobs, std::uint64_t offset) {
  Relocate(record, offset);
  for (PageBlob& blob : blobs) blob.offset += offset;
  Bytes skeleton;
  for (const Span& key : record.keys) skeleton += EncodeBlobKey(key);
  Record whole = record;
  Unpack(record, whole.content);
  return skeleton + EncodeRecord(whole);  // It leads the last key.
}

Assembly::Assembly(const Head& head, std::span<const StoredExtent> expected)
    : head_(head), end_(head.length), skeleton_(head.length, '\0') {
  // Growing would copy it. What is not used takes no memory.
  constexpr std::uint64_t kBytesPerItem = 48;
  std::uint64_t room = kMiB;
  for (const StoredExtent& extent : expected) room += kKiB + (extent.record.listItems * kBytesPerItem);
  skeleton_.reserve(room);
}

Record Assembly::Append(StoredExtent extent) {
  skeleton_ += LayDown(extent.record, extent.blobs, end_);
  index_ += EncodeIndex(extent.blobs);
  end_ = extent.record.keys.back().End();
  return std::move(extent.record);
}

void Assembly::Finish(const Catalog& catalog, const std::string& url, const StoreSettings& settings,
                      std::uint64_t generation) {
  const StoreAnchor partial{.generation = generation, .fileSize = end_, .skeletonSize = skeleton_.size()};
  const auto written = TailMayReadPages(catalog) ? OpenStoredPages(url, settings, partial, index_) : nullptr;
  Buffer buffer;
  Stager stager(buffer, kMiB, end_, [&](std::uint64_t /*offset*/, ByteView bytes) { skeleton_ += bytes; });
  head_ = WriteTail(catalog, head_, stager, written.get());
  stager.Flush();
  end_ = head_.end;
}

StoreImage Assembly::TakeImage(std::uint64_t generation, std::uint64_t edition) {
  const Bytes head = EncodeHead(head_);
  skeleton_.replace(0, head.size(), head);
  const StoreAnchor anchor{.generation = generation,
                           .fileSize = end_,
                           .skeletonSize = skeleton_.size(),
                           .indexSize = index_.size(),
                           .indexChecksum = Checksum(index_),
                           .edition = edition};
  return {.anchor = anchor, .metadata = std::move(skeleton_) + index_};
}

}  // namespace sheaf

#include "sheaf/objstore/assembly.hpp"

#include "sheaf/base/checksum.hpp"
#include "sheaf/format/tail.hpp"
#include "sheaf/objstore/virtual_file.hpp"

namespace sheaf {

Record Assembly::Append(StoredExtent extent) {
  Record& record = extent.record;
  Relocate(record, end_);
  for (PageBlob& blob : extent.blobs) blob.offset += end_;
  index_ += EncodeIndex(extent.blobs);
  for (const Span& key : record.keys) skeleton_ += EncodeBlobKey(key);
  skeleton_ += EncodeRecord(record);  // It leads the last key.
  end_ = record.keys.back().End();
  return std::move(record);
}

void Assembly::Finish(const Catalog& catalog, const std::string& url, const StoreSettings& settings,
                      std::uint64_t generation) {
  const auto written =
      TailMayReadPages(catalog) ? OpenRemains(url, settings, Assembly(*this).TakeImage(generation)) : nullptr;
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

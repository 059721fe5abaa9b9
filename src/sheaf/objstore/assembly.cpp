#include "sheaf/objstore/assembly.hpp"

#include "sheaf/base/checksum.hpp"
#include "sheaf/format/packed_pages.hpp"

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

Assembly Assemble(const Head& head, std::uint64_t generation, std::span<const StoredExtent> extents) {
  Assembly assembly{
      .image = {.anchor = {.generation = generation, .fileSize = head.length}, .metadata = EncodeHead(head)},
      .records = {}};
  auto& [anchor, metadata] = assembly.image;
  // Growing would copy it. What is not used takes no memory.
  constexpr std::uint64_t kBytesPerItem = 48;
  std::uint64_t room = head.length;
  for (const StoredExtent& extent : extents) room += kKiB + (extent.record.listItems * kBytesPerItem);
  metadata.reserve(room);
  metadata.resize(head.length);

  Bytes index;
  for (StoredExtent extent : extents) {
    metadata += LayDown(extent.record, extent.blobs, anchor.fileSize);
    index += EncodeIndex(extent.blobs);
    anchor.fileSize = extent.record.keys.back().End();
    assembly.records.push_back(extent.record.offset);
  }
  anchor.skeletonSize = metadata.size();
  anchor.indexSize = index.size();
  anchor.indexChecksum = Checksum(index);
  metadata += index;
  return assembly;
}

}  // namespace sheaf

#include "sheaf/objstore/metadata_writer.hpp"

#include <algorithm>
#include <ranges>

#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

[[noreturn]] void ThrowGap(std::uint64_t number) {
  throw Error(Format("no rank accounts for a part of the metadata blob {}", number));
}

}  // namespace

Put MetadataWriter::PutOf(std::uint64_t number, const Blob& blob) const {
  if (std::ranges::max(blob.pieces, {}, &Span::End).End() != blob.filled) ThrowGap(number);
  return {.id = MetadataBlobId(anchor_, number), .values = {{ByteView(blob.bytes.data(), blob.filled)}}};
}

void MetadataWriter::Add(std::uint64_t offset, ByteView bytes) {
  while (!bytes.empty()) {
    const std::uint64_t number = offset / kMetadataBlobSize;
    const std::uint64_t at = offset % kMetadataBlobSize;
    Blob& blob = open_[number];
    blob.bytes = blob.buffer.Reserve(kMetadataBlobSize);
    const std::size_t size = bytes.copy(&blob.bytes[at], kMetadataBlobSize - at);
    if (blob.pieces.empty() || blob.pieces.back().End() != at) blob.pieces.push_back({.offset = at, .length = 0});
    blob.pieces.back().length += size;
    blob.filled += size;
    offset += size;
    bytes.remove_prefix(size);
    if (blob.filled < kMetadataBlobSize) continue;
    const Put put = PutOf(number, blob);
    write_({&put, 1});
    open_.erase(number);
  }
}

std::map<int, Bytes> MetadataWriter::HandOver(int rank, int ranks, std::uint64_t end) {
  std::map<int, Bytes> parcels;
  std::erase_if(open_, [&](const auto& numbered) {
    const auto& [number, blob] = numbered;
    const int owner = number < end / kMetadataBlobSize ? static_cast<int>(number % ranks) : 0;
    if (owner == rank) return false;
    for (const Span& piece : blob.pieces) {
      Bytes& parcel = parcels[owner];
      parcel += Encoder().U64((number * kMetadataBlobSize) + piece.offset).U64(piece.length).View();
      parcel.append(&blob.bytes[piece.offset], piece.length);
    }
    return true;
  });
  return parcels;
}

void MetadataWriter::TakeOver(int rank, const std::map<int, Bytes>& parcels) {
  for (const Bytes& parcel : std::views::values(parcels)) {
    for (Decoder in(parcel); !in.AtEnd();) {
      const std::uint64_t offset = in.U64();
      Add(offset, in.Blob());
    }
  }
  if (rank != 0 && !open_.empty()) ThrowGap(open_.begin()->first);
}

void MetadataWriter::Finish() {
  std::vector<Put> puts;
  for (const auto& [number, blob] : open_) puts.push_back(PutOf(number, blob));
  if (!puts.empty()) write_(puts);
  open_.clear();
}

}  // namespace sheaf

#include "sheaf/format/extent.hpp"

#include <algorithm>
#include <utility>

#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

constexpr std::uint64_t kChunkOffsetSize = 8;

}  // namespace

std::uint64_t CountChunks(std::uint64_t size, std::uint64_t maxKeySize) {
  if (maxKeySize == 0 || size <= maxKeySize) return 1;
  // The first chunk ends with the offsets of the others, which can call for one more.
  std::uint64_t chunks = ((size - 1) / maxKeySize) + 1;
  if (size + ((chunks - 1) * kChunkOffsetSize) > chunks * maxKeySize) ++chunks;
  const std::uint64_t table = (chunks - 1) * kChunkOffsetSize;
  if (table > maxKeySize || size + table > chunks * maxKeySize) {
    throw Error(Format("{} bytes cannot be cut into keys of {} bytes", size, maxKeySize));
  }
  return chunks;
}

Extent::Extent(Record record, std::span<const ByteView> blobs, const Geometry& geometry)
    : geometry_(geometry), ownsPages_(record.keys.empty()) {
  const std::size_t earlierKeys = record.keys.size();
  record.keys.resize(earlierKeys + 1);
  record.maxKeySize = geometry.maxKeySize;
  record.version = kRecordVersion;
  record.hasAdjoiningPages = false;
  std::uint64_t total = EncodedSize(record);
  for (const ByteView blob : blobs) total += blob.size();

  // The record leads the last key. A scan that meets it first reads the usual one-key cluster in one pass.
  const bool fitsOneKey = total <= geometry.maxKeySize;
  // From two pages on, the short list is the shorter.
  record.hasAdjoiningPages = fitsOneKey && ownsPages_ && blobs.size() > 1;
  if (!fitsOneKey && ownsPages_) AddPages(blobs, record.content);
  OpenKey();
  record.keys.resize(earlierKeys + keys_.size());
  const std::uint64_t recordSize = EncodedSize(record);
  if (recordSize > kMaxRecordSize) {
    throw Error("a cluster has too many pages for its record; raise the page size or lower the cluster size");
  }
  record.offset = Take(recordSize);
  if (fitsOneKey && ownsPages_) AddPages(blobs, record.content);
  Pad();

  std::ranges::copy(keys_, record.keys.begin() + static_cast<std::ptrdiff_t>(earlierKeys));
  record.paddingBytes += padding_;
  record_ = std::move(record);
}

Extent::Extent(ByteView blob, const Geometry& geometry) : geometry_(geometry) {
  AddBlob(blob);
  Pad();
}

void Extent::OpenKey() {
  const std::uint64_t header = keys_.empty() ? geometry_.lead : kBlobKeySize;
  keys_.push_back({.offset = end_, .length = header});
  end_ += header;
  padding_ += header - kBlobKeySize;
  keyBytes_ = 0;
}

std::uint64_t Extent::Take(std::uint64_t size) {
  keys_.back().length += size;
  keyBytes_ += size;
  return std::exchange(end_, end_ + size);
}

std::uint64_t Extent::AddBlob(ByteView blob) {
  if (blob.size() > geometry_.maxKeySize) return AddChunkedBlob(blob);
  if (keys_.empty() || keyBytes_ + blob.size() > geometry_.maxKeySize) OpenKey();
  pieces_.push_back({.offset = Take(blob.size()), .bytes = blob});
  return pieces_.back().offset;
}

std::uint64_t Extent::AddChunkedBlob(ByteView blob) {
  const auto addChunk = [&](std::uint64_t size) {
    OpenKey();
    const ByteView chunk = blob.substr(0, size);
    blob.remove_prefix(chunk.size());
    pieces_.push_back({.offset = Take(chunk.size()), .bytes = chunk});
    return pieces_.back().offset;
  };
  const std::uint64_t others = CountChunks(blob.size(), geometry_.maxKeySize) - 1;
  const std::uint64_t first = addChunk(geometry_.maxKeySize - (others * kChunkOffsetSize));
  ChunkTable table{.offset = Take(others * kChunkOffsetSize), .chunks = {}};
  while (table.chunks.size() < others) table.chunks.push_back(addChunk(geometry_.maxKeySize));
  chunkTables_.push_back(std::move(table));
  return first;
}

void Extent::AddPages(std::span<const ByteView> blobs, ClusterPages& content) {
  // Column by column, so that reading a column is one request.
  std::vector<std::uint64_t> offsets(blobs.size(), 0);
  for (ColumnPages& column : content.columns) {
    for (Page& page : column.pages) {
      std::uint64_t& offset = offsets.at(page.offset);
      if (offset == 0) offset = AddBlob(blobs[page.offset]);
      page.offset = offset;
    }
  }
}

void Extent::Pad() {
  const std::uint64_t padding = RoundUp(end_, geometry_.alignment) - end_;
  Take(padding);
  padding_ += padding;
}

void Extent::AddOwnedPiece(std::uint64_t offset, Bytes bytes) {
  pieces_.push_back({.offset = offset, .bytes = owned_.emplace_back(std::move(bytes))});
}

void Extent::MoveTo(std::uint64_t offset) {
  offset_ = offset;
  for (Span& key : keys_) {
    key.offset += offset;
    AddOwnedPiece(key.offset - offset, EncodeBlobKey(key));
  }
  for (const ChunkTable& table : chunkTables_) {
    Bytes bytes(table.chunks.size() * kChunkOffsetSize, '\0');
    for (std::size_t i = 0; i < table.chunks.size(); ++i) {
      StoreLittleEndian(offset + table.chunks[i], &bytes[i * kChunkOffsetSize]);
    }
    AddOwnedPiece(table.offset, std::move(bytes));
  }
  if (record_) {
    if (ownsPages_) {
      Relocate(*record_, offset);
    } else {
      record_->offset += offset;
      record_->keys.back() = keys_.back();
    }
    AddOwnedPiece(record_->offset - offset, EncodeRecord(*record_));
  }
  std::ranges::sort(pieces_, {}, &Piece::offset);
}

std::vector<ByteView> Extent::Pieces(Span range) const {
  std::vector<ByteView> pieces;
  auto piece = std::ranges::upper_bound(pieces_, range.offset - offset_, {}, &Piece::offset) - 1;
  for (std::uint64_t skip = range.offset - offset_ - piece->offset; range.length > 0; ++piece, skip = 0) {
    range.length -= pieces.emplace_back(piece->bytes.substr(skip, range.length)).size();
  }
  return pieces;
}

void Extent::Emit(Stager& stager) const {
  const std::uint64_t start = stager.Offset();
  for (const Piece& piece : pieces_) {
    if (offset_ + piece.offset < start) continue;
    stager.FillWithZerosTo(offset_ + piece.offset);
    stager.Append(piece.bytes);
  }
  stager.FillWithZerosTo(RoundUp(stager.Offset(), geometry_.writtenPadding));
}

}  // namespace sheaf

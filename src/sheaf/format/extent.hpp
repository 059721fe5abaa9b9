#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "sheaf/format/key.hpp"
#include "sheaf/format/record.hpp"
#include "sheaf/format/stager.hpp"

namespace sheaf {

struct Geometry {
  std::uint64_t alignment = 1;  ///< Every extent's length, and so its offset, is a multiple of it.
  /// A divisor of `alignment`. Padding is written only up to a multiple of it, and the rest stays a hole.
  std::uint64_t writtenPadding = 1;
  std::uint64_t maxKeySize = kRootMaxKeySize;
  /// Where the first key's contents start: further in if someone else writes its header as a block of its own.
  std::uint64_t lead = kBlobKeySize;
};

/// How many keys ROOT expects a page or envelope of `size` bytes to be cut into.
std::uint64_t CountChunks(std::uint64_t size, std::uint64_t maxKeySize);

/// A run of keys that is reserved and written as one. It is laid out from offset 0, then moved to its place.
/// It refers to the bytes of its blobs, and does not own them.
class Extent {
 public:
  /// A record and its pages, whose offsets are indices into `blobs`. Without blobs, the pages were placed earlier,
  /// and `record.keys` says where.
  Extent(Record record, std::span<const ByteView> blobs, const Geometry& geometry);
  /// One page or envelope without a record.
  Extent(ByteView blob, const Geometry& geometry);
  Extent(const Extent&) = delete;
  Extent& operator=(const Extent&) = delete;
  ~Extent() = default;

  std::uint64_t Length() const { return end_; }
  std::uint64_t Padding() const { return padding_; }
  const std::vector<Span>& Keys() const { return keys_; }
  std::optional<Record>& GetRecord() { return record_; }
  /// Where the only blob starts.
  std::uint64_t BlobOffset() const { return offset_ + geometry_.lead; }

  /// Call once, before Emit.
  void MoveTo(std::uint64_t offset);
  /// Appends the rest of the extent to a stager that stands at its start, or at the end of its lead.
  void Emit(Stager& stager) const;
  /// Instead of Emit: the pieces that make up a range without padding, such as a run of pages.
  std::vector<ByteView> Pieces(Span range) const;

 private:
  struct Piece {
    std::uint64_t offset;
    ByteView bytes;
  };
  /// The end of a chunked blob's first key: the offsets of its other chunks.
  struct ChunkTable {
    std::uint64_t offset;
    std::vector<std::uint64_t> chunks;
  };

  void OpenKey();
  /// Takes `size` bytes of the open key, and returns their offset.
  std::uint64_t Take(std::uint64_t size);
  std::uint64_t AddBlob(ByteView blob);
  std::uint64_t AddChunkedBlob(ByteView blob);
  void AddPages(std::span<const ByteView> blobs, ClusterPages& content);
  void Pad();
  void AddOwnedPiece(std::uint64_t offset, Bytes bytes);

  Geometry geometry_;
  std::optional<Record> record_;
  bool ownsPages_ = true;
  std::uint64_t offset_ = 0;
  std::uint64_t end_ = 0;       ///< Relative to the extent, as are the offsets of pieces and chunk tables.
  std::uint64_t keyBytes_ = 0;  ///< In the open key.
  std::uint64_t padding_ = 0;
  std::vector<Span> keys_;
  std::vector<Piece> pieces_;
  std::vector<ChunkTable> chunkTables_;
  std::deque<Bytes> owned_;  ///< Key headers, chunk tables and the record. A deque never moves them.
};

}  // namespace sheaf

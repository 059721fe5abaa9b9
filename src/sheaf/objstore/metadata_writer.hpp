#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "sheaf/base/buffer.hpp"
#include "sheaf/objstore/manifest.hpp"

namespace sheaf {

/// Takes pieces of a commit's metadata in any order, and stores each blob as soon as it is whole.
class MetadataWriter {
 public:
  using Write = std::function<void(std::span<const Put> puts)>;
  /// Of `anchor`, only the generation and the edition count.
  MetadataWriter(const StoreAnchor& anchor, Write write) : anchor_(anchor), write_(std::move(write)) {}

  /// `offset` counts from the start of the metadata. No byte comes twice.
  void Add(std::uint64_t offset, ByteView bytes);

  /// Once the ranks together have all from the head to `end`: the pieces of unfinished blobs, for the rank that is to
  /// finish each. The first blob and the one at `end` are rank 0's.
  std::map<int, Bytes> HandOver(int rank, int ranks, std::uint64_t end);
  /// Throws if that leaves another rank than 0 with an unfinished blob.
  void TakeOver(int rank, const std::map<int, Bytes>& parcels);

  /// Stores the rest, which must have no gaps.
  void Finish();

 private:
  struct Blob {
    Buffer buffer;
    std::span<char> bytes;
    std::vector<Span> pieces;
    std::uint64_t filled = 0;
  };

  Put PutOf(std::uint64_t number, const Blob& blob) const;

  StoreAnchor anchor_;
  Write write_;
  std::map<std::uint64_t, Blob> open_;
};

}  // namespace sheaf

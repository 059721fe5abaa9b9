#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "sheaf/format/blob_reader.hpp"
#include "sheaf/format/cluster_walk.hpp"

namespace sheaf {

/// How many bytes of pages are asked for at a time, while the reader works on those before. The first request is for
/// `first`, and each further one for twice as many, up to `most`. With 0, a cluster is fetched whole when it is needed.
struct ReadAhead {
  std::uint64_t first = 0;
  std::uint64_t most = 0;
};

/// Brings the pages of some columns to a reader, column after column in each cluster, with their checksums checked.
/// It holds two requests' bytes, however large the clusters are. For one thread at a time.
class PageStream {
 public:
  struct SlotPage {
    std::size_t slot = 0;
    StoredPage* page = nullptr;
  };
  /// Consecutive pages of one cluster. Only these have their bytes.
  struct Slice {
    const StoredCluster* cluster = nullptr;
    std::span<const SlotPage> pages;
    std::size_t endSlot = 0;  ///< All pages of the columns before this one have now come.
    bool isFirst = false;
    bool isLast = false;
  };
  /// Whether a slice may end before a column. Called in another thread too.
  using MayCut = std::function<bool(const StoredCluster& cluster, std::size_t slot)>;

  /// `columns` are as for ClusterWalk. Without `mayCut`, a slice may end after any page.
  PageStream(const StoredDataset& dataset, const std::vector<std::uint64_t>& columns, ReadAhead ahead,
             MayCut mayCut = {});

  ClusterWalk& Walk() { return walk_; }
  /// Hands `take` the slices of the clusters [first, last), until it returns false. No thread outlasts the call.
  void Run(std::uint64_t first, std::uint64_t last, const std::function<bool(const Slice&)>& take);

  std::uint64_t BytesRead() const { return readers_[0].BytesRead() + readers_[1].BytesRead(); }
  /// Those of them that came from a cache.
  std::uint64_t CachedBytes() const { return readers_[0].CachedBytes() + readers_[1].CachedBytes(); }

 private:
  struct OpenCluster {
    StoredCluster cluster;
    std::vector<SlotPage> pages;
    std::size_t planned = 0;  ///< Of the pages.
    /// If it takes several requests: the pages that it lists more than once, and a copy of those that have come.
    std::map<Span, Bytes> repeated;
  };
  /// What one request brings.
  struct Piece {
    std::vector<Slice> slices;
    std::vector<std::shared_ptr<OpenCluster>> clusters;  ///< Of each slice.
  };

  bool HasMore() const { return open_ != nullptr || next_ < last_; }
  void OpenNext();
  /// Takes pages of the open cluster until `weight` reaches the request's size.
  Slice CutSlice(std::uint64_t& weight);
  Piece Plan();
  Piece Fetch(BlobReader& reader);
  /// Gives the pages their bytes. Returns false if some are damaged, and another reading may help.
  bool Deliver(const Piece& piece, std::span<const ByteView> blobs, bool mayRepeat) const;

  ClusterWalk walk_;
  ReadAhead ahead_;
  MayCut mayCut_;
  std::array<BlobReader, 2> readers_;
  // These, and the walk, belong to whichever thread is fetching.
  std::uint64_t next_ = 0;
  std::uint64_t last_ = 0;
  std::uint64_t requestSize_ = 0;
  std::shared_ptr<OpenCluster> open_;
};

}  // namespace sheaf

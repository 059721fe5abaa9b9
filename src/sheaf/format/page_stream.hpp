#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <span>
#include <vector>

#include "sheaf/format/blob_reader.hpp"
#include "sheaf/format/cluster_walk.hpp"

namespace sheaf {

/// How many bytes of pages are asked for at a time, while the reader works on those before. The first request is for
/// `first`, and they grow up to `most`. With 0, a cluster is fetched whole when it is needed.
struct ReadAhead {
  std::uint64_t first = 0;
  std::uint64_t most = 0;
  /// A request doubles once this many of twice its size have been fetched. With 0, each time.
  std::uint64_t patience = 0;
};

/// Brings the pages of some columns to a reader, with their checksums checked. Unless the reader keeps more, it holds
/// two requests' bytes, however large the clusters are. For one thread at a time.
class PageStream {
 public:
  struct SlotPage {
    std::size_t slot = 0;
    StoredPage* page = nullptr;
  };
  /// Some pages of one cluster. Those of a column come in their order.
  struct Slice {
    const StoredCluster* cluster = nullptr;
    std::span<const SlotPage> pages;
    std::size_t endSlot = 0;  ///< All pages of the columns before this one have now come.
    bool isFirst = false;
    bool isLast = false;
    /// Who keeps this keeps the pages' bytes, up to the cluster's last slice.
    std::shared_ptr<const void> memory;
  };
  /// Which columns the reader goes through side by side: the slots at which such runs end, ascending. Their pages come
  /// interleaved. Called in another thread too.
  using FindRuns = std::function<std::vector<std::size_t>(const StoredCluster& cluster)>;

  /// The slices of the clusters [first, last). A stream has one at a time, and no thread outlasts it.
  class Reading {
   public:
    Reading(PageStream& stream, std::uint64_t first, std::uint64_t last);

    /// Valid until the next call. Null after the last.
    const Slice* Next();

   private:
    struct OpenCluster;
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
    Piece Fetch(const std::shared_ptr<BlobReader>& reader);
    /// Gives a page its bytes. If they are damaged, it fetches them again into the same memory.
    void Deliver(const StoredCluster& cluster, const SlotPage& to, ByteView blob) const;

    PageStream* stream_;
    // These, and the stream's walk, belong to whichever thread is fetching.
    std::uint64_t next_;
    std::uint64_t last_;
    std::uint64_t requestSize_;
    std::uint64_t requested_ = 0;
    std::shared_ptr<OpenCluster> open_;

    Piece piece_;
    std::size_t taken_ = 0;      ///< Of its slices.
    std::future<Piece> coming_;  ///< Last, as its destructor waits for a thread that uses the above.
  };

  /// `columns` are as for ClusterWalk. Without `findRuns`, pages come column after column.
  PageStream(const StoredDataset& dataset, const std::vector<std::uint64_t>& columns, ReadAhead ahead,
             FindRuns findRuns = {});

  /// Hands `take` the slices of the clusters [first, last), until it returns false.
  void Run(std::uint64_t first, std::uint64_t last, const std::function<bool(const Slice&)>& take);

  // These are not for use during a Reading.
  ClusterWalk& Walk() { return walk_; }
  std::uint64_t BytesRead() const;
  /// Those of them that came from a cache.
  std::uint64_t CachedBytes() const;

 private:
  /// One whose memory nobody keeps.
  std::shared_ptr<BlobReader> IdleReader();

  ClusterWalk walk_;
  ReadAhead ahead_;
  FindRuns findRuns_;
  std::vector<std::shared_ptr<BlobReader>> readers_;
};

}  // namespace sheaf

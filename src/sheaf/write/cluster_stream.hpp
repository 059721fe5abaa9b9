#pragma once

#include <functional>
#include <future>
#include <optional>

#include "sheaf/codec/seal_queue.hpp"
#include "sheaf/format/extent.hpp"
#include "sheaf/write/pending_attributes.hpp"

namespace sheaf {

struct StreamSettings {
  Geometry geometry;
  SealSettings sealing;
  /// How many threads compress. It is asked at the first large page, when the other writers have begun too.
  std::function<std::size_t()> sealThreads;
  bool placesEachPage = false;  ///< Instead of holding a cluster's pages until it ends.
  /// How much of the next cluster is sealed while another thread places the last. With 0, there is no such thread.
  std::uint64_t headStart = 0;
};

/// One writer's way from packed pages to extents: seals them, describes each cluster in a record, and has it placed.
class ClusterStream final : public PageReceiver {
 public:
  using Place = std::function<void(Extent&)>;

  /// `identity` names the file, dataset and writer in each record.
  ClusterStream(Record identity, const StreamSettings& settings, Place place);

  /// With `covers`, the key's first number is a position in the job's input, which advances with the entries.
  void SetOrderKey(std::array<std::uint64_t, 2> key, bool covers) {
    identity_.orderKey = key;
    covers_ = covers;
    skipped_ = 0;
  }
  /// Entries of that input that the open cluster stands for without holding them.
  void Skip(std::uint64_t entries) { skipped_ += entries; }
  /// Between clusters: entries of that input that are another writer's.
  void Pass(std::uint64_t entries) {
    if (covers_) identity_.orderKey.value().front() += entries;
  }
  PendingAttributes& Attributes() { return attributes_; }
  /// After the last cluster: places the attributes that none has carried.
  void PlaceAttributes();
  double SealSeconds() const { return sealSeconds_; }
  /// Returns once the last cluster is placed.
  void Await();

  std::span<char> BeginPage(std::size_t packedSize) override;
  void EndPage(std::uint32_t column, std::uint32_t elements) override;
  bool RepeatPage(std::uint32_t column) override;
  void AddCompressedPage(std::uint32_t column, std::uint32_t elements, ByteView bytes, std::size_t packedSize) override;
  void SuppressColumn(std::uint32_t column) override;
  std::uint64_t EndCluster(std::uint64_t entries, const TypeSet& streamedTypes) override;

 private:
  void MakeRoom(std::size_t size);
  void StartQueue();
  void Keep(std::uint32_t column, std::uint32_t elements, ByteView bytes, std::size_t packedSize);
  void FinishQueue();
  void NotePage(std::uint32_t column);
  /// Returns false if no thread can be had.
  bool PlaceBehind(const std::shared_ptr<Extent>& extent);

  Record identity_;
  Record open_;  ///< What is known of the open cluster's record before it ends.
  bool covers_ = false;
  std::uint64_t skipped_ = 0;
  PendingAttributes attributes_;
  StreamSettings settings_;
  Place place_;
  ClusterSealer sealer_;
  std::optional<SealQueue> queue_;
  double sealSeconds_ = 0;
  std::vector<Buffer> lent_;  ///< Holds the pages of the cluster that is being placed.
  std::future<void> behind_;  ///< Last, as its destructor waits for a thread that uses the above.
};

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <optional>

#include "sheaf/merge/cluster_cutter.hpp"

namespace sheaf::merge {

/// What a writer copies passes through here. Large clusters go on as they are, and so does a small one that stays
/// alone. Small ones that follow each other are joined, also from one source to the next.
class ClusterJoiner final : public PageReceiver {
 public:
  /// What is to become of the clusters that come next.
  struct Wish {
    bool cutsClusters = false;  ///< Unless they have about the writer's size.
    bool cutsPages = false;     ///< The same.
    bool joinsNone = false;
    /// If set, only these of their entries are wanted.
    std::optional<Span> entries;
  };

  ClusterJoiner(ByteView header, std::size_t columns, const rootio::FillSettings& settings, PageReceiver& receiver);

  const FieldTree& Fields() const { return fields_; }
  void Expect(const Wish& wish);
  /// Passes on all that it holds, which ends a cluster.
  void Flush();

  std::span<char> BeginPage(std::size_t packedSize) override;
  void EndPage(std::uint32_t column, std::uint32_t elements) override;
  bool RepeatPage(std::uint32_t column) override { return isPassing_ && receiver_->RepeatPage(column); }
  void AddCompressedPage(std::uint32_t column, std::uint32_t elements, ByteView bytes, std::size_t packedSize) override;
  void SuppressColumn(std::uint32_t column) override;
  std::uint64_t EndCluster(std::uint64_t entries, const TypeSet& streamedTypes) override;

 private:
  /// Counts a page, and returns whether its cluster is passing.
  bool Passes(std::uint64_t storedSize, std::uint64_t packedSize);
  bool HasWantedPages(const HeldCluster& cluster) const;
  void PassPages(const HeldCluster& cluster);
  void PassWhole(const HeldCluster& cluster);
  void Cut(const HeldCluster& cluster, Span entries);

  FieldTree fields_;
  rootio::FillSettings settings_;
  PageReceiver* receiver_;
  std::uint64_t smallest_;  ///< Of the clusters that are large, in stored bytes.
  Wish wish_;
  std::uint64_t seen_ = 0;  ///< Entries, since the wish.

  HeldCluster open_;
  std::uint64_t storedBytes_ = 0;  ///< Of the open cluster. A guess for pages that are yet to be compressed.
  bool isGuessed_ = false;
  bool isPassing_ = false;

  std::optional<HeldCluster> alone_;  ///< A small cluster that waits for another.
  std::optional<ClusterCutter> cutter_;
};

}  // namespace sheaf::merge

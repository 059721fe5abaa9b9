#pragma once

#include "sheaf/trees/baskets.hpp"
#include "sheaf/trees/branch_plan.hpp"

namespace sheaf::trees {

/// A tree that its readers share, with what they have learnt of its branches. Thread-safe.
class SharedTree {
 public:
  /// `classes` must outlive it.
  SharedTree(const Key& key, Bytes payload, const Classes& classes)
      : tree_(key, std::move(payload), classes), classes_(&classes) {}

  const Tree& GetTree() const { return tree_; }
  const Classes& GetClasses() const { return *classes_; }
  /// Nothing until the branch has been probed.
  std::optional<Findings> Recall(const Branch& top) const;
  void Remember(const Branch& top, const Findings& findings) const;

 private:
  Tree tree_;
  const Classes* classes_;
  mutable std::map<const Branch*, Findings> findings_;  ///< Guarded by ForkSafeMutex.
};

/// Decodes the entries of a top-level branch into the columns of its field, a batch at a time.
class BranchReader {
 public:
  /// Throws Error with the reason if there is no such field. The arguments must outlive it.
  BranchReader(const SharedTree& tree, const Branch& top, BasketLoader& loader);

  bool NeedsProbe() const { return !isProbed_ && plan_->GetObjects().HasClasses() && Entries() > 0; }
  /// Tries the streamer info on the first entry, or on all if it leaves something open. That may change the field.
  void Probe();

  const PlainField& Field() const { return plan_->Field(); }
  const std::vector<Stream>& Streams() const { return plan_->Streams(); }
  const Column& GetColumn(std::size_t index) const { return plan_->Columns()[index]; }

  /// Tells the loader of the baskets of these entries that it has not heard of.
  void Announce(std::uint64_t first, std::uint64_t last);
  /// Calls `take` whenever the columns hold a batch of these entries. Returns the bytes of all batches.
  std::uint64_t Decode(std::uint64_t first, std::uint64_t last, const std::function<void()>& take);
  /// Frees its baskets, and forgets what it has announced.
  void Rewind();

 private:
  /// Where a stream is.
  struct Position {
    const BasketPlace* place = nullptr;
    Basket basket;
    std::size_t next = 0;  ///< In a basket without starts.
    std::uint64_t announced = 0;
  };

  void Load(std::size_t stream, std::uint64_t entry);
  /// The entry from which to read in order to reach `entry`.
  std::uint64_t FindStart(std::uint64_t entry) const;
  void DecodeStream(std::size_t stream, std::uint64_t first, std::uint64_t last);
  std::uint64_t DecodeBatches(std::uint64_t first, std::uint64_t last, const std::function<void()>& take);
  std::uint64_t Entries() const { return tree_->GetTree().entries; }
  void MakePlan();
  /// Goes on behind each finding. Returns whether there was none.
  bool ProbeOnce();

  const SharedTree* tree_;
  const Branch* top_;
  BasketLoader* loader_;
  std::unique_ptr<Findings> findings_ = std::make_unique<Findings>();
  std::unique_ptr<BranchPlan> plan_;
  std::vector<Position> positions_;
  bool isProbed_ = false;
  std::uint64_t next_ = 0;
  std::uint64_t last_ = 0;  ///< Of the entries that are being decoded.
  std::uint64_t batch_ = 256;
};

}  // namespace sheaf::trees

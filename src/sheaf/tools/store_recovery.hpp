#pragma once

#include <memory>
#include <string>

#include "sheaf/format/head.hpp"
#include "sheaf/objstore/generations.hpp"
#include "sheaf/objstore/stored_extent.hpp"
#include "sheaf/recover.hpp"

namespace sheaf {

/// What one job has left in a store.
class StoreRemains {
 public:
  /// Collective. Rank 0 looks for the writes at `url`.
  StoreRemains(const Group& group, const std::string& url, bool mayReplace, Warn warn);

  /// Whether all ranks find those. They do not in a folder on a node's own disk.
  bool IsSeenByAll() const { return isSeenByAll_; }
  /// Whether `url` is that of the dataset which the job was writing.
  bool IsFor(const std::string& url) const;

  /// Collective for `workers`, which are all ranks or only rank 0. Takes the write that the URL names, or the latest
  /// unfinished one of that dataset, or else the dataset itself. Throws if its job lives.
  void Choose(const Group& workers);

  /// For one worker. The file that the job would have left: a finished one if it got as far as its commit. Nothing is
  /// changed.
  std::shared_ptr<const ByteSource> AsFile() const;
  /// Those that the file lacks, as their records are damaged.
  std::uint64_t LostRecords() const { return finished_ ? 0 : found_.damaged; }

  /// Collective for the workers. Makes a dataset of the intact clusters, whose pages stay where they are. It removes or
  /// changes nothing that the job wrote, so it can be killed and repeated, and a job that only seemed dead still
  /// commits.
  Recovery FinishInPlace(int threads);

 private:
  void Connect();
  void FindWrites();
  bool IsPublished(std::uint64_t generation) const { return anchor_ && anchor_->generation == generation; }
  /// Collective. Returns whether there is a cluster.
  bool Load(std::uint64_t generation);
  void OpenFinished();
  /// Reads the pages of this rank's extents, and drops those that are not intact.
  void DropDamaged(int threads);
  /// Collective. Drops the extents that no schema comes before, and throws if none is left.
  void DropOrphans();
  /// Throws if it is another dataset's, unless that may be replaced.
  std::optional<StoreAnchor> ReplacedAnchor() const;
  void SwitchTo(StoreAnchor anchor);

  Group group_;
  GenerationUrl url_;
  bool mayReplace_;
  Warn warn_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Queue> queue_;
  std::vector<std::uint64_t> writes_;  ///< Their generations, the latest first.
  bool isSeenByAll_ = false;
  std::uint64_t generation_ = 0;
  Head head_;
  FoundExtents found_;  ///< This rank's.
  // The rest is rank 0's.
  std::optional<StoreAnchor> anchor_;  ///< The dataset's, at the start.
  std::optional<StoreAnchor> committed_;
  std::shared_ptr<const ByteSource> finished_;  ///< The file of `committed_`, unless its metadata are damaged.
};

}  // namespace sheaf

#pragma once

#include <memory>
#include <string>

#include "sheaf/objstore/assembly.hpp"
#include "sheaf/objstore/generations.hpp"
#include "sheaf/recover.hpp"

namespace sheaf {

/// What one job has left in a store.
class StoreRemains {
 public:
  /// Takes the write that `url` names, or the latest unfinished one of that dataset, or else the dataset itself. Throws
  /// if its job lives.
  StoreRemains(const std::string& url, bool mayReplace, Warn warn);

  /// Whether `url` is that of the dataset which the job was writing.
  bool IsFor(const std::string& url) const;
  /// The file that the job would have left: a finished one if it got as far as its commit. Nothing is changed.
  std::shared_ptr<const ByteSource> AsFile() const;
  /// Those that the file lacks, as their records are damaged.
  std::uint64_t LostRecords() const { return finished_ ? 0 : found_.damaged; }

  /// Makes a dataset of the intact clusters, whose pages stay where they are. It removes or changes nothing that the
  /// job wrote, so it can be killed and repeated, and a job that only seemed dead still commits.
  Recovery FinishInPlace(int threads);

 private:
  void Choose();
  /// Returns whether there is a cluster.
  bool Load(std::uint64_t generation);
  void OpenFinished();
  Head MakeHead() const;
  /// Throws if it is another dataset's, unless that may be replaced.
  std::optional<StoreAnchor> ReplacedAnchor() const;
  void SwitchTo(StoreAnchor anchor);

  GenerationUrl url_;
  bool mayReplace_;
  Warn warn_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Queue> queue_;
  std::uint64_t generation_ = 0;
  FoundExtents found_;
  std::optional<StoreAnchor> committed_;
  std::shared_ptr<const ByteSource> finished_;  ///< The file of `committed_`, unless its metadata are damaged.
};

}  // namespace sheaf

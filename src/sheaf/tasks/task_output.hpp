#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "sheaf/options.hpp"
#include "sheaf/placement/strategy.hpp"
#include "sheaf/tasks/ledger.hpp"

namespace sheaf {

/// Writes one rank's extents of a task, at places that it takes from the ledger. Place and Sync are thread-safe.
///
/// On a node's own disk, large extents go past the page cache. There, buffered writes to one file wait for each other,
/// and each task's sync would wait for the data of all.
class TaskOutput {
 public:
  /// `ledger` must outlive it.
  TaskOutput(Ledger& ledger, std::uint64_t alignment, const WriteOptions& options, int ranks);
  TaskOutput(const TaskOutput&) = delete;
  TaskOutput& operator=(const TaskOutput&) = delete;
  /// Ends its locks, also where a forked child has the file open.
  ~TaskOutput();

  void Place(Extent& extent, Lane& lane);
  /// Those placed since the last call, schemas before their clusters.
  std::vector<Record> TakeRecords();
  void Sync() const { usual_->file.GetDescriptor().Sync(); }
  void RequireUnchanged();

 private:
  struct Way {
    Way(Ledger& ledger, const OutputSettings& settings, const WriteOptions& options);

    OutputFile file;
    std::unique_ptr<Strategy> strategy;
  };

  bool Fits(const Way& way) const;
  /// Null where there is none.
  Way* DirectWay();

  Ledger* ledger_;
  std::uint64_t alignment_;
  WriteOptions options_;
  OutputSettings settings_;
  std::unique_ptr<Way> usual_;
  std::once_flag hasTriedDirect_;
  std::unique_ptr<Way> direct_;
};

}  // namespace sheaf

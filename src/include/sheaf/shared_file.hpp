#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sheaf/file.hpp"
#include "sheaf/task_key.hpp"

namespace sheaf {

struct TaskStatus {
  std::set<TaskKey> done;
  std::set<TaskKey> running;     ///< Some of them may be done already, by another attempt.
  std::set<TaskKey> unfinished;  ///< Begun, and neither done nor running.
  std::uint64_t entries = 0;     ///< Of those that are done.
  bool isCommitted = false;
};

/// One ROOT file that any processes on any nodes write in tasks, each of which counts once, and whole or not at all.
///
/// This is a handle, which holds nothing open: it may be copied, used by any thread or forked child, and dropped. The
/// file is NAME.partial until Commit gives it its name.
class SharedFile {
 public:
  /// Begins the file. If an earlier run has begun it, continues that with `options.resume`, and otherwise refuses.
  static SharedFile Create(const std::string& path, const WriteOptions& options = {});
  /// The same for all ranks of `comm`, which must outlive it. This and Commit are collective, and tasks are not.
  static SharedFile Create(MPI_Comm comm, const std::string& path, const WriteOptions& options = {});
  /// For batch jobs: the first begins the file, and the others continue it. Refuses a name that is committed.
  static SharedFile Join(const std::string& path, const WriteOptions& options = {});
  /// A file that was begun, or committed since. With an `id`, only that very one.
  static SharedFile Open(const std::string& path, const WriteOptions& options = {}, const std::string& id = {});

  /// Absolute, and without ".partial".
  const std::string& GetPath() const { return path_; }
  /// Tells this file from any earlier or later one of its name.
  const std::string& GetId() const { return id_; }

  /// Starts an attempt at a task, which is filled like any File. Its Commit returns once the task is done and durable.
  File Task(const TaskKey& key) const;
  /// Collective. One attempt by all ranks of `comm`.
  File Task(MPI_Comm comm, const TaskKey& key) const;

  std::set<TaskKey> Done() const { return GetStatus().done; }
  TaskStatus GetStatus() const;

  /// Publishes the last finished attempt of each key, in the order of `keys`. Other tasks that are done follow, with
  /// a warning. It refuses while a task runs and, unless `allowMissing`, if one of `keys`, or one that was begun, is
  /// not done. A commit that was refused or killed can be repeated, and so can one that succeeded.
  Summary Commit(const std::vector<TaskKey>& keys, bool allowMissing = false) const;

 private:
  SharedFile(std::string path, WriteOptions options, std::string id)
      : path_(std::move(path)), options_(std::move(options)), id_(std::move(id)) {}

  std::string path_;
  WriteOptions options_;
  std::string id_;
  std::optional<MPI_Comm> comm_;
};

/// Keys for people, with runs of numbers as Slurm's --array takes them: "3,7-9,'name'". Cut after `limit` items.
std::string ShowKeys(const std::set<TaskKey>& keys, std::size_t limit = 200);

}  // namespace sheaf

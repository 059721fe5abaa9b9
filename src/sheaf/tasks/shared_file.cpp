#include "sheaf/shared_file.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/tasks/meeting_place.hpp"
#include "sheaf/tasks/task_commit.hpp"
#include "sheaf/tasks/task_destination.hpp"
#include "sheaf/tasks/task_records.hpp"
#include "sheaf/write/option_table.hpp"
#include "sheaf/write/session.hpp"
#include "sheaf/write/summaries.hpp"

namespace sheaf {
namespace {

/// Workers may have other working folders.
std::string SharedPath(const std::string& path) {
  if (!SchemeOf(path).empty() || IsDevicePath(path)) {
    throw UsageError(Format("tasks meet in a file on a file system, and '{}' is none", Redact(path)));
  }
  return std::filesystem::absolute(path);
}

WriteOptions ForTasks(WriteOptions options) {
  options.Check();
  for (const settings::Option& option : ChangedOptions(options)) {
    const bool isUseless = option.Has(settings::kForStores) || option.key == "local_lock" || option.key == "lock_dir" ||
                           (option.key == "strategy" && options.strategy != "lock-output");
    if (isUseless) throw UsageError(Format("option {} does not apply to the tasks of a shared file", option.Flag()));
  }
  if (!options.onWarning) options.onWarning = PrintWarning;
  return options;
}

std::shared_ptr<Session> StartTask(const Group& group, const SharedFile& file, WriteOptions options,
                                   const TaskKey& key) {
  options.strategy = "lock-output";
  options.resume = false;
  options.inputs.clear();
  options.flushInterval = options.syncInterval = std::nullopt;  // Nothing of an unfinished task is ever used.
  return StartSession(group, file.GetPath(), options, TaskOpener(file.GetPath(), file.GetId(), key));
}

}  // namespace

SharedFile SharedFile::Create(const std::string& path, const WriteOptions& options) {
  SharedFile file(SharedPath(path), ForTasks(options), {});
  file.id_ = BeginSharedFile(file.path_, file.options_, options.resume ? Beginning::kResume : Beginning::kAnew);
  return file;
}

SharedFile SharedFile::Create(MPI_Comm comm, const std::string& path, const WriteOptions& options) {
  return WithGroup(comm, [&](const Group& group) {
    group.RequireEqual("the shared file", {Redact(path)});
    const std::string id = group.OnRoot([&] { return Create(path, options).id_; });
    std::optional<SharedFile> file;
    group.Together([&] { file = Open(path, options, id); });
    file.value().comm_ = comm;
    return std::move(file).value();
  });
}

SharedFile SharedFile::Join(const std::string& path, const WriteOptions& options) {
  SharedFile file(SharedPath(path), ForTasks(options), {});
  file.id_ = BeginSharedFile(file.path_, file.options_, Beginning::kJoin);
  return file;
}

SharedFile SharedFile::Open(const std::string& path, const WriteOptions& options, const std::string& id) {
  SharedFile file(SharedPath(path), ForTasks(options), {});
  file.id_ = SpellId(FindSharedFile(file.path_, id, false).counter.file);
  return file;
}

File SharedFile::Task(const TaskKey& key) const { return File(StartTask(Group(), *this, options_, key)); }

File SharedFile::Task(MPI_Comm comm, const TaskKey& key) const {
  return File(StartTask(Group(comm), *this, options_, key));
}

TaskStatus SharedFile::GetStatus() const {
  const FoundFile file = FindSharedFile(path_, id_, false);
  TaskStatus status = TaskLog(*file.ledger, file.counter).status;
  status.isCommitted = file.isCommitted;
  return status;
}

Summary SharedFile::Commit(const std::vector<TaskKey>& keys, bool allowMissing) const {
  const auto commit = [&] { return CommitTasks(path_, id_, options_, keys, allowMissing); };
  if (!comm_) return commit();
  return WithGroup(*comm_, [&](const Group& group) {
    group.Barrier();
    return DecodeSummary(group.OnRoot([&] { return EncodeSummary(commit()); }));
  });
}

}  // namespace sheaf

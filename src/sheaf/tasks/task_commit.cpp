#include "sheaf/tasks/task_commit.hpp"

#include <fcntl.h>

#include <algorithm>
#include <ranges>

#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/format/extent.hpp"
#include "sheaf/format/scanner.hpp"
#include "sheaf/storage/claim.hpp"
#include "sheaf/storage/input_file.hpp"
#include "sheaf/tasks/meeting_place.hpp"
#include "sheaf/tasks/task_records.hpp"
#include "sheaf/write/key_chain.hpp"
#include "sheaf/write/object_pile.hpp"
#include "sheaf/write/publish.hpp"
#include "sheaf/write/summaries.hpp"

namespace sheaf {
namespace {

struct Choice {
  std::vector<const TaskEvent*> kept;
  std::set<TaskKey> missing;
  std::set<TaskKey> unexpected;
};

Choice Choose(const TaskLog& log, const std::vector<TaskKey>& keys) {
  Choice choice{.kept = {}, .missing = log.status.unfinished, .unexpected = log.status.done};
  choice.missing.insert(log.status.running.begin(), log.status.running.end());
  std::erase_if(choice.missing, [&](const TaskKey& key) { return log.done.contains(key); });
  for (const TaskKey& key : keys) {
    if (choice.unexpected.erase(key) > 0) choice.kept.push_back(&log.done.at(key));
    if (!log.done.contains(key)) choice.missing.insert(key);
  }
  for (const TaskKey& key : choice.unexpected) choice.kept.push_back(&log.done.at(key));
  return choice;
}

/// Reads the records of the kept tasks, and no pages.
class TaskGatherer {
 public:
  TaskGatherer(const Descriptor& file, const Uuid& uuid) : file_(&file), uuid_(uuid) {
    if (HasLaxPageCache(file)) posix_fadvise(file.Get(), 0, 0, POSIX_FADV_DONTNEED);
    source_ = OpenInput(file.ProcPath());
  }

  /// Returns those whose records are damaged.
  std::vector<const TaskEvent*> Gather(std::span<const TaskEvent* const> kept, Catalog& catalog, ObjectPile& objects) {
    constexpr std::size_t kAhead = 256;  // Reads that are in flight together.
    std::vector<const TaskEvent*> damaged;
    for (std::size_t first = 0; first < kept.size(); first += kAhead) {
      ThrowIfStopped();
      const auto batch = kept.subspan(first, std::min(kAhead, kept.size() - first));
      for (const TaskEvent* event : batch) Ask(event->record);
      std::vector<std::optional<Record>> ends;
      std::vector<DoneTask> tasks;
      for (const TaskEvent* event : batch) {
        const auto& end = ends.emplace_back(Read(event->record.offset + kBlobKeySize));
        for (const std::uint64_t offset :
             tasks.emplace_back(end ? DoneTask::Decode(end->attachment) : DoneTask()).records) {
          if (!schemas_.contains(offset)) Ask({.offset = offset, .length = 1});
        }
      }
      for (std::size_t i = 0; i < batch.size(); ++i) {
        if (!ends[i] || !Add(tasks[i], first + i, catalog)) {
          damaged.push_back(batch[i]);
          continue;
        }
        catalog.Add(std::move(ends[i]).value());
        objects.Add(tasks[i].objects);
      }
    }
    return damaged;
  }

 private:
  void Ask(Span span) const {
    posix_fadvise(file_->Get(), static_cast<off_t>(span.offset), static_cast<off_t>(span.length), POSIX_FADV_WILLNEED);
  }

  std::optional<Record> Read(std::uint64_t offset) const {
    try {
      return ReadRecord(*source_, offset, uuid_);
    } catch (const IoError&) {
      throw;
    } catch (const NewerFormatError&) {
      throw;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  bool Add(const DoneTask& task, std::uint64_t place, Catalog& catalog) {
    for (const std::uint64_t offset : task.records) {
      if (schemas_.contains(offset)) continue;
      std::optional<Record> record = Read(offset);
      if (!record) return false;
      const bool isSchema = record->kind == RecordKind::kSchema;
      if (isSchema) schemas_.insert(offset);
      record->place = place;
      catalog.Add(std::move(*record), isSchema ? "task " + task.key.Show() : "");
    }
    return true;
  }

  const Descriptor* file_;
  Uuid uuid_;
  std::shared_ptr<const ByteSource> source_;
  std::set<std::uint64_t> schemas_;  ///< That were read. Tasks share them.
};

class TaskCommit {
 public:
  TaskCommit(std::string path, const std::string& id, const WriteOptions& options)
      : path_(std::move(path)), options_(&options), file_(FindSharedFile(path_, id, true)) {}

  Summary Run(const std::vector<TaskKey>& keys, bool allowMissing) {
    if (!file_.isCommitted) Claim();
    const TaskLog log(*file_.ledger, file_.counter);
    const Choice choice = Choose(log, keys);
    if (!choice.missing.empty() && !allowMissing) {
      throw Error((file_.isCommitted ? "it is committed already, without these tasks: "
                                     : "these tasks are not done, so run them again: ") +
                  ShowKeys(choice.missing));
    }
    Gather(choice);
    Summary summary = file_.isCommitted ? Summarize(catalog_, ReadHead(*OpenInput(path_))) : Finish(choice);
    summary.paddingBytes += file_.counter.next - file_.counter.FirstOffset();
    for (const Span& key : catalog_.Keys()) summary.paddingBytes -= key.length;
    const Warn& warn = options_->onWarning;
    if (file_.isCommitted) warn(Format("'{}' was committed before, and stays as it is", path_));
    if (!choice.missing.empty()) warn("the file lacks these tasks: " + ShowKeys(choice.missing));
    if (!choice.unexpected.empty()) {
      warn("these tasks were not among the keys, and come after all others: " + ShowKeys(choice.unexpected));
    }
    WarnOfFilled(summary, warn);
    return summary;
  }

 private:
  [[noreturn]] void ThrowRunning() const {
    const std::set<TaskKey> running = TaskLog(*file_.ledger, file_.ledger->Peek()).status.running;
    throw Error(running.empty() ? "a task is starting, or another commit is running; try again"
                                : "these tasks are still running: " + ShowKeys(running));
  }

  void Claim() {
    try {
      output_.emplace(file_.ledger->File().Path(), path_);
    } catch (const LiveError&) {
      ThrowRunning();
    }
    if (!file_.ledger->File().IsAt(output_->GetDescriptor().ProcPath())) throw Error("it was replaced just now");
    file_.ledger->Change([&](TaskCounter& counter) {
      file_.ledger->AdmitHost(counter);
      file_.counter = counter;
    });
  }

  void Gather(const Choice& choice) {
    ObjectPile objects;
    const Descriptor buffered(file_.ledger->File().ProcPath(), O_RDONLY);
    const auto damaged = TaskGatherer(buffered, file_.counter.file).Gather(choice.kept, catalog_, objects);
    std::set<TaskKey> again;
    for (const TaskEvent* event : damaged) again.insert(event->key);
    if (!damaged.empty() && !file_.isCommitted) {
      file_.ledger->Change([&](TaskCounter& counter) {
        for (const TaskEvent* event : damaged) {
          const TaskEvent lost{.kind = TaskEvent::Kind::kDamaged, .attempt = event->attempt, .key = event->key};
          file_.ledger->Append(counter, counter.tasks, lost.Encode());
        }
      });
    }
    if (!damaged.empty()) throw Error("what these tasks wrote is damaged, so they are not done: " + ShowKeys(again));
    objects.MoveTo(catalog_, options_->onWarning);
    catalog_.Seal(file_.counter.FirstOffset());
  }

  /// From here on, no task gets space, even one that has lost its claim without knowing.
  void Close() {
    file_.ledger->Change([&](TaskCounter& counter) {
      if (counter.tasks.used != file_.counter.tasks.used) throw Error("a task has just begun or ended; try again");
      counter.isClosed = counter.wasClosed = true;
      file_.counter = counter;
    });
    file_.ledger->File().Sync();
  }

  Summary Finish(const Choice& choice) {
    OutputFile& output = output_.value();
    const TaskCounter& counter = file_.counter;
    const bool isFirst = !counter.wasClosed;
    Close();
    Head head = HeadOf(counter, path_, options_->compression);
    for (const auto& [index, dataset] : catalog_.Datasets()) {
      if (!dataset.clusters.empty()) head.compression = dataset.clusters.front().content.compression;
    }
    // An earlier commit may have got as far as the header, and its tail is about to be overwritten.
    if (std::cmp_greater(output.GetDescriptor().Stat().st_size, counter.next)) {
      WriteHead(output, head);
      output.Sync();
    }

    Outcome outcome;
    for (const TaskEvent* event : choice.kept) outcome.emplace_back(event->attempt, event->key);
    Extent extent(
        {.kind = RecordKind::kOutcome, .file = counter.file, .attachment = EncodeOutcome(outcome), .isOfTask = true},
        {}, {.maxKeySize = counter.maxKeySize});
    extent.MoveTo(counter.next);
    output.WriteAt(counter.next, extent.Pieces(extent.Keys().front()));

    // A segment of a log has no header yet. It gets one as a key with a gap behind it.
    std::vector<Span> keys = catalog_.Keys();
    for (const TaskCounter::Log* log : {&counter.tasks, &counter.schemas}) {
      for (const std::uint64_t segment : log->segments) keys.push_back({.offset = segment, .length = kBlobKeySize});
    }
    std::ranges::sort(keys);
    CloseGaps(output, head.length, keys, counter.next, isFirst ? 0 : counter.next);
    return Publish(output, head, catalog_, counter.next + extent.Length(), options_->bufferSize);
  }

  std::string path_;
  const WriteOptions* options_;
  FoundFile file_;
  std::optional<OutputFile> output_;
  Catalog catalog_;
};

}  // namespace

Summary CommitTasks(const std::string& path, const std::string& id, const WriteOptions& options,
                    const std::vector<TaskKey>& keys, bool allowMissing) {
  TaskCommit commit(path, id, options);
  try {
    return commit.Run(keys, allowMissing);
  } catch (const IoError&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(Format("cannot commit '{}': {}", path, Describe(error)));
  }
}

}  // namespace sheaf

#include "sheaf/tools/task_recovery.hpp"

#include <algorithm>
#include <ranges>

#include "sheaf/format/scanner.hpp"
#include "sheaf/tasks/task_records.hpp"
#include "sheaf/write/object_pile.hpp"

namespace sheaf {

std::set<TaskKey> FoundTasks::Keep(const ByteSource& source, const Handler& keep, Catalog& catalog,
                                   const Warn& warn) const {
  std::map<std::uint64_t, const Record*> whole;  // By attempt.
  std::map<TaskKey, std::uint64_t> lastWhole;
  std::set<TaskKey> lost;
  const Record* commit = nullptr;
  for (const Record& record : std::views::values(records_)) {
    commit = record.kind == RecordKind::kOutcome ? &record : nullptr;  // Nothing follows the one that counts.
    if (record.kind != RecordKind::kDone) continue;
    const DoneTask task = DoneTask::Decode(record.attachment);
    lost.insert(task.key);
    if (!std::ranges::all_of(task.records, [&](std::uint64_t offset) { return records_.contains(offset); })) continue;
    whole[record.attempt] = &record;
    lastWhole.insert_or_assign(task.key, record.attempt);
  }
  Outcome outcome;
  for (const auto& [key, attempt] : lastWhole) outcome.emplace_back(attempt, key);
  if (commit != nullptr) {
    outcome = DecodeOutcome(commit->attachment);
    lost.clear();
    for (const TaskKey& key : std::views::values(outcome)) lost.insert(key);
  }

  std::set<TaskKey> kept;
  std::set<std::uint64_t> handed;  // Tasks share schemas.
  ObjectPile objects;
  BlobReader reader;
  for (const auto& [attempt, key] : outcome) {
    if (!whole.contains(attempt)) continue;
    const DoneTask task = DoneTask::Decode(whole.at(attempt)->attachment);
    for (const std::uint64_t offset : task.records) {
      if (!handed.insert(offset).second) continue;
      Record record = records_.at(offset);
      const std::vector<ByteView> pages = ReadPages(source, record, reader);
      record.isOfTask = false;
      record.place = kept.size();
      keep(std::move(record), pages, "task " + key.Show());
    }
    objects.Add(task.objects);
    kept.insert(key);
    lost.erase(key);
  }
  if (kept.empty()) throw Error("none of its tasks is done and intact, so nothing can be recovered");
  objects.MoveTo(catalog, warn);
  if (!lost.empty()) warn("these tasks are damaged, and left out with all that they wrote: " + ShowKeys(lost));
  return kept;
}

}  // namespace sheaf

#include "sheaf/tools/task_recovery.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "sheaf/tasks/task_records.hpp"

namespace sheaf {

void FoundTasks::Add(const Record& record) {
  offsets_.push_back(record.offset);
  outcome_ = record.kind == RecordKind::kOutcome ? std::optional(record.attachment) : std::nullopt;
  if (record.kind == RecordKind::kDone) done_.push_back({.attempt = record.attempt, .attachment = record.attachment});
}

std::set<TaskKey> FoundTasks::Choose(std::vector<Taken>& taken, ObjectPile& objects, const Warn& warn) const {
  std::map<std::uint64_t, ByteView> whole;  // By attempt.
  std::map<TaskKey, std::uint64_t> lastWhole;
  std::set<TaskKey> lost;
  const auto isIntact = [&](std::uint64_t offset) { return std::ranges::binary_search(offsets_, offset); };
  for (const auto& [attempt, attachment] : done_) {
    const DoneTask task = DoneTask::Decode(attachment);
    lost.insert(task.key);
    if (!std::ranges::all_of(task.records, isIntact)) continue;
    whole[attempt] = attachment;
    lastWhole.insert_or_assign(task.key, attempt);
  }
  Outcome outcome;
  for (const auto& [key, attempt] : lastWhole) outcome.emplace_back(attempt, key);
  if (outcome_) {
    outcome = DecodeOutcome(*outcome_);
    lost.clear();
    for (const TaskKey& key : std::views::values(outcome)) lost.insert(key);
  }

  std::set<TaskKey> kept;
  std::set<std::uint64_t> handed;  // Tasks share schemas.
  for (const auto& [attempt, key] : outcome) {
    if (!whole.contains(attempt)) continue;
    const DoneTask task = DoneTask::Decode(whole.at(attempt));
    for (const std::uint64_t offset : task.records) {
      if (handed.insert(offset).second) {
        taken.push_back({.offset = offset, .place = kept.size(), .owner = "task " + key.Show()});
      }
    }
    objects.Add(task.objects);
    kept.insert(key);
    lost.erase(key);
  }
  if (kept.empty()) throw Error("none of its tasks is done and intact, so nothing can be recovered");
  if (!lost.empty()) warn("these tasks are damaged, and left out with all that they wrote: " + ShowKeys(lost));
  return kept;
}

}  // namespace sheaf

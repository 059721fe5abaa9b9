#include "sheaf/tasks/task_records.hpp"

#include <ranges>

#include "sheaf/base/format.hpp"

namespace sheaf {

Bytes TaskEvent::Encode() const {
  Encoder out;
  out.U8(static_cast<std::uint8_t>(kind)).U64(attempt).U64(record.offset).U32(record.length).U64(entries);
  return out.Blob(key.Encode()).Take();
}

TaskEvent TaskEvent::Decode(ByteView bytes) {
  Decoder in(bytes);
  return {.kind = static_cast<Kind>(in.U8()),
          .attempt = in.U64(),
          .record = {.offset = in.U64(), .length = in.U32()},
          .entries = in.U64(),
          .key = TaskKey::Decode(in.Blob())};
}

TaskLog::TaskLog(Ledger& ledger, const TaskCounter& counter) {
  std::map<std::uint64_t, TaskKey> open;
  for (const Bytes& entry : ledger.Read(counter, counter.tasks)) {
    const TaskEvent event = TaskEvent::Decode(entry);
    if (event.kind == TaskEvent::Kind::kDone) {
      open.erase(event.attempt);
      done.insert_or_assign(event.key, event);
      continue;
    }
    open.emplace(event.attempt, event.key);
    if (event.kind == TaskEvent::Kind::kDamaged) done.erase(event.key);
  }
  for (const auto& [key, event] : done) {
    status.done.insert(status.done.end(), key);
    status.entries += event.entries;
  }
  for (const auto& [attempt, key] : open) {
    if (ledger.IsHeldByOthers(attempt)) status.running.insert(key);
  }
  for (const TaskKey& key : std::views::values(open)) {
    if (!done.contains(key) && !status.running.contains(key)) status.unfinished.insert(key);
  }
}

Bytes DoneTask::Encode() const {
  Encoder out;
  out.Blob(key.Encode()).U64(records.size());
  for (const std::uint64_t offset : records) out.U64(offset);
  if (out.View().size() + objects.size() > kMaxRecordSize - kMiB) {
    throw Error(Format("the objects of task {} take more than 511 MiB", key.Show()));
  }
  return CompressAttachment(out.Blob(objects).View());
}

DoneTask DoneTask::Decode(ByteView attachment) {
  const Bytes bytes = ExpandAttachment(attachment);
  Decoder in(bytes);
  DoneTask task{.key = TaskKey::Decode(in.Blob())};
  task.records.resize(in.Expect(in.U64(), 8));
  for (std::uint64_t& offset : task.records) offset = in.U64();
  task.objects = in.Blob();
  return task;
}

Bytes EncodeOutcome(const Outcome& outcome) {
  Encoder out;
  for (const auto& [attempt, key] : outcome) out.U64(attempt).Blob(key.Encode());
  return CompressAttachment(out.View());
}

Outcome DecodeOutcome(ByteView attachment) {
  const Bytes bytes = ExpandAttachment(attachment);
  Outcome outcome;
  for (Decoder in(bytes); !in.AtEnd();) {
    const std::uint64_t attempt = in.U64();
    outcome.emplace_back(attempt, TaskKey::Decode(in.Blob()));
  }
  return outcome;
}

}  // namespace sheaf

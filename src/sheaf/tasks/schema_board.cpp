#include "sheaf/tasks/schema_board.hpp"

#include <algorithm>
#include <ranges>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/group.hpp"
#include "sheaf/format/scanner.hpp"
#include "sheaf/rootio/schema.hpp"
#include "sheaf/rootio/schema_union.hpp"
#include "sheaf/storage/input_file.hpp"

namespace sheaf {
namespace {

// With a union, each task may bring a schema of its own. So that starting stays as fast, a task looks at only the
// latest, and the commit at all.
constexpr std::uint64_t kLatestBytes = 16 * kKiB;
constexpr std::size_t kMostRivals = 4;

std::vector<std::string> SortedFields(ByteView header) {
  std::vector<std::string> lines = rootio::DescribeSchema(header);
  std::ranges::sort(lines);
  return lines;
}

}  // namespace

void SchemaBoard::CatchUp(const TaskCounter& counter) {
  const std::uint64_t used = counter.schemas.used;
  if (counter.isUnion && used > kLatestBytes) read_ = std::max(read_, used - kLatestBytes);
  for (const Bytes& entry : ledger_->Read(counter, counter.schemas, std::exchange(read_, used))) {
    Decoder in(entry);
    Note note{in.U64(), in.U64(), in.U64(), in.U64(), in.U8() != 0, TaskKey::Decode(in.Blob())};
    notes_[note.dataset].push_back(std::move(note));
  }
}

void SchemaBoard::Append(TaskCounter& counter, const Note& note) {
  Encoder out;
  out.U64(note.dataset).U64(note.fields).U64(note.schemaHash).U64(note.offset).U8(note.isKept ? 1 : 0);
  ledger_->Append(counter, counter.schemas, out.Blob(note.key.Encode()).View());
}

std::optional<Record> SchemaBoard::ReadSchema(const TaskCounter& counter, const Note& note) const {
  try {
    return ReadRecord(*OpenInput(ledger_->File().ProcPath()), note.offset, counter.file);
  } catch (const IoError&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Record> SchemaBoard::FindKept(const Record& schema) {
  const std::scoped_lock lock(mutex_);
  const TaskCounter counter = ledger_->Peek();
  CatchUp(counter);
  for (const Note& note : std::views::reverse(notes_[schema.dataset])) {
    if (note.isKept && note.schemaHash == schema.schemaHash) return ReadSchema(counter, note);
  }
  return std::nullopt;
}

void SchemaBoard::RequireFit(const TaskCounter& counter, const NamedSchema& mine, const Note& rival) const {
  const std::array owners{Format("task {}", rival.key.Show()), Format("task {}", key_.Show())};
  const std::string cause = Format("the fields of '{}' differ between {} and {}", mine.name, owners[0], owners[1]);
  const auto record = ReadSchema(counter, rival);
  if (!record && counter.isUnion) return;
  if (!record) throw UsageError(cause);
  const Bytes theirs = DecodeSchemaAttachment(record->attachment).schema.header;
  const std::array<rootio::OwnedHeader, 2> headers{{{theirs, owners[0]}, {mine.schema.header, owners[1]}}};
  std::string lacks;
  try {
    const rootio::SchemaUnion united = rootio::UniteSchemas(headers);
    for (std::size_t i = 0; i < owners.size(); ++i) {
      std::vector<std::string> names;
      std::ranges::transform(united.members[i].late, std::back_inserter(names), &rootio::LateField::name);
      if (!names.empty()) lacks += Format("; {} lacks {}", owners.at(i), ListNames(names, 5));
    }
  } catch (const UsageError& error) {
    throw UsageError(Format("{}: {}", cause, error.what()));
  }
  if (counter.isUnion) return;
  throw UsageError(Format("{}{}; to fill in zeros, begin the file with the option schemas set to union", cause, lacks));
}

void SchemaBoard::Post(const Record& schema) {
  const std::scoped_lock lock(mutex_);
  const NamedSchema mine = DecodeSchemaAttachment(schema.attachment);
  const Note note{.dataset = schema.dataset,
                  .fields = Checksum(mine.name + EncodeLines(SortedFields(mine.schema.header))),
                  .schemaHash = schema.schemaHash,
                  .offset = schema.offset,
                  .key = key_};
  std::map<std::uint64_t, Note> rivals;
  TaskCounter seen;
  ledger_->ChangeOpen([&](TaskCounter& counter) {
    CatchUp(counter);
    seen = counter;
    const std::vector<Note>& others = notes_[note.dataset];
    for (const Note& other : std::views::reverse(others)) {
      if (other.fields == note.fields || rivals.size() == kMostRivals) continue;
      if (other.isKept || ledger_->IsHeldByOthers(other.fields)) rivals.emplace(other.fields, other);
    }
    if (!rivals.empty() && !counter.isUnion) return;
    if (std::ranges::count(others, note.fields, &Note::fields) == 0) Append(counter, note);
    ledger_->Hold(note.fields);
  });
  for (const Note& rival : std::views::values(rivals)) RequireFit(seen, mine, rival);
  posted_.push_back(note);
}

void SchemaBoard::KeepPosted(TaskCounter& counter) {
  if (posted_.empty()) return;
  CatchUp(counter);
  for (Note& note : posted_) {
    note.isKept = true;
    const auto isKept = [&](const Note& other) { return other.isKept && other.fields == note.fields; };
    if (std::ranges::none_of(notes_[note.dataset], isKept)) Append(counter, note);
  }
}

}  // namespace sheaf

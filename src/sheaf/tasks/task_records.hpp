#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sheaf/format/record.hpp"
#include "sheaf/shared_file.hpp"
#include "sheaf/tasks/ledger.hpp"

// What a shared file says of its tasks. docs/format.md specifies the encodings.
namespace sheaf {

/// An entry in the log of tasks.
struct TaskEvent {
  enum class Kind : std::uint8_t { kBegun = 1, kDone = 2, kDamaged = 3 };

  Kind kind = Kind::kBegun;
  std::uint64_t attempt = 0;
  Span record;  ///< Of the kind kDone.
  std::uint64_t entries = 0;
  TaskKey key = 0;

  Bytes Encode() const;
  static TaskEvent Decode(ByteView bytes);
};

/// All that the log says.
struct TaskLog {
  TaskLog(Ledger& ledger, const TaskCounter& counter);

  std::map<TaskKey, TaskEvent> done;  ///< The last finished attempt of each key.
  TaskStatus status;
};

/// The attachment of a record of the kind kDone.
struct DoneTask {
  TaskKey key = 0;
  std::vector<std::uint64_t> records;  ///< Their offsets. Schemas come first, and may be those of other tasks.
  Bytes objects;                       ///< As an ObjectPile encodes them.

  Bytes Encode() const;
  static DoneTask Decode(ByteView attachment);
};

/// The attachment of a record of the kind kOutcome: the attempts that a commit has kept, in the order of the entries.
using Outcome = std::vector<std::pair<std::uint64_t, TaskKey>>;
Bytes EncodeOutcome(const Outcome& outcome);
Outcome DecodeOutcome(ByteView attachment);

}  // namespace sheaf

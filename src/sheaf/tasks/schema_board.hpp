#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "sheaf/task_key.hpp"
#include "sheaf/tasks/ledger.hpp"

namespace sheaf {

/// How one task finds the schemas of the others: to refuse fields that do not fit, and to use a schema that is in the
/// file already. Only those of tasks that are done or running bind it. Thread-safe.
class SchemaBoard {
 public:
  SchemaBoard(Ledger& ledger, TaskKey key) : ledger_(&ledger), key_(std::move(key)) {}

  /// An equal record that is known to be durable.
  std::optional<Record> FindKept(const Record& schema);
  /// Once the task's own record is written. Throws if its fields do not fit those of others.
  void Post(const Record& schema);
  /// Inside the change that notes the task as done.
  void KeepPosted(TaskCounter& counter);

 private:
  struct Note {
    std::uint64_t dataset = 0;
    std::uint64_t fields = 0;  ///< A checksum of the dataset, and of its fields in any order.
    std::uint64_t schemaHash = 0;
    std::uint64_t offset = 0;
    bool isKept = false;
    TaskKey key = 0;
  };

  void CatchUp(const TaskCounter& counter);
  void Append(TaskCounter& counter, const Note& note);
  std::optional<Record> ReadSchema(const TaskCounter& counter, const Note& note) const;
  void RequireFit(const TaskCounter& counter, const NamedSchema& mine, const Note& rival) const;

  Ledger* ledger_;
  TaskKey key_;
  std::mutex mutex_;  ///< Guards what follows.
  std::uint64_t read_ = 0;
  std::map<std::uint64_t, std::vector<Note>> notes_;  ///< By dataset.
  std::vector<Note> posted_;
};

}  // namespace sheaf

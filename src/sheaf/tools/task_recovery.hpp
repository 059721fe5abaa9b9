#pragma once

#include <set>
#include <vector>

#include "sheaf/task_key.hpp"
#include "sheaf/tools/repacker.hpp"
#include "sheaf/write/object_pile.hpp"

namespace sheaf {

/// The intact records of a shared file. It needs neither the counter nor the logs.
class FoundTasks {
 public:
  /// In file order.
  void Add(const Record& record);
  bool IsEmpty() const { return offsets_.empty(); }

  /// Appends the records of each task that is whole to `taken`, and adds its objects. These are the attempts that a
  /// commit has kept, in its order, or else the last of each key.
  std::set<TaskKey> Choose(std::vector<Taken>& taken, ObjectPile& objects, const Warn& warn) const;

 private:
  struct Done {
    std::uint64_t attempt = 0;
    Bytes attachment;
  };

  std::vector<std::uint64_t> offsets_;
  std::vector<Done> done_;
  std::optional<Bytes> outcome_;  ///< If that is the last record. Nothing follows the one that counts.
};

}  // namespace sheaf

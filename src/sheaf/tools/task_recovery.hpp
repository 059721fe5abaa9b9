#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>

#include "sheaf/base/byte_source.hpp"
#include "sheaf/format/catalog.hpp"
#include "sheaf/task_key.hpp"

namespace sheaf {

/// The intact records of a shared file. It needs neither the counter nor the logs.
class FoundTasks {
 public:
  using Handler = std::function<void(Record record, std::span<const ByteView> pages, const std::string& owner)>;

  void Add(Record record) { records_.emplace(record.offset, std::move(record)); }
  bool IsEmpty() const { return records_.empty(); }

  /// Hands on the records of each task that is whole, as those of a file without tasks, and puts their objects into
  /// `catalog`. These are the attempts that a commit has kept, in its order, or else the last of each key.
  std::set<TaskKey> Keep(const ByteSource& source, const Handler& keep, Catalog& catalog, const Warn& warn) const;

 private:
  std::map<std::uint64_t, Record> records_;  ///< By offset.
};

}  // namespace sheaf

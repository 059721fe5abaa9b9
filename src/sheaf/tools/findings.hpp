#pragma once

#include <optional>
#include <set>

#include "sheaf/format/head.hpp"
#include "sheaf/options.hpp"
#include "sheaf/recover.hpp"
#include "sheaf/tools/task_recovery.hpp"

// What rank 0 makes of a file that is being recovered.
namespace sheaf {

/// What the input says of itself. Only the UUID is certain, as it is that of the records.
struct FoundIdentity {
  Uuid uuid{};
  std::optional<Head> head;  ///< If it can be read. No checksum covers it.
};

FoundIdentity Identify(const ByteSource& source, const Warn& warn);

/// Sorts the intact records of a file, which it gets in file order.
class Findings {
 public:
  /// Whether the record is a schema, or belongs to one that came before. Those of tasks are only collected.
  bool Keeps(const Record& record);
  /// After the last. Throws if there is nothing to recover.
  void End(std::uint64_t damaged, const Warn& warn);

  std::uint64_t LostClusters() const { return lost_; }
  /// Of the last intact record.
  std::uint64_t RecordsEnd() const { return end_; }
  std::uint32_t Compression() const { return compression_; }
  const FoundTasks& Tasks() const { return tasks_; }

 private:
  std::set<std::pair<std::uint64_t, std::uint64_t>> schemas_;
  std::uint64_t lost_ = 0;
  std::uint64_t end_ = 0;
  std::uint32_t compression_ = WriteOptions().compression;
  FoundTasks tasks_;
};

/// Lists the catalog's datasets and writers.
void ReportRecovered(const Catalog& catalog, Recovery& recovery);

}  // namespace sheaf

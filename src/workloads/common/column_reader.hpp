#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "sheaf/read_options.hpp"
#include "workloads/common/bound_columns.hpp"

namespace sheaf::workloads {

/// Reads the values of an RNTuple or TTree into variables, column by column, with ROOT's readers. For one thread.
class ColumnReader {
 public:
  /// Only the entries [first, last) will be asked for. Of a TTree, it reads counted arrays.
  /// `version` is one of InputPlan's.
  ColumnReader(const std::string& url, const std::string& version, const ReadOptions& options,
               const std::string& dataset, const BoundColumns& columns, std::uint64_t first, std::uint64_t last);
  ~ColumnReader();

  /// Loads the columns [firstColumn, lastColumn) of one entry.
  void Load(std::uint64_t entry, std::size_t firstColumn, std::size_t lastColumn);
  /// Throws an error that names the input.
  [[noreturn]] void Fail(std::string cause) const;

  class Columns;

 private:
  std::string url_;
  std::string route_;
  std::unique_ptr<Columns> columns_;
};

}  // namespace sheaf::workloads

#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "workloads/bound_columns.hpp"

namespace sheaf::workloads {

/// Reads the values of an RNTuple or TTree into variables, column by column, with ROOT's readers. For one thread.
class ColumnReader {
 public:
  /// `name` is what ROOT opens. Only the entries [first, last) will be asked for. Of a TTree, it reads counted arrays.
  static std::unique_ptr<ColumnReader> Open(const std::string& name, const std::string& dataset,
                                            const BoundColumns& columns, std::uint64_t first, std::uint64_t last);
  virtual ~ColumnReader() = default;

  /// Loads the columns [firstColumn, lastColumn) of one entry.
  virtual void Load(std::uint64_t entry, std::size_t firstColumn, std::size_t lastColumn) = 0;
};

}  // namespace sheaf::workloads

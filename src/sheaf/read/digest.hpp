#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sheaf/format/stored_dataset.hpp"

namespace sheaf {

/// Computes ReadResult::digest from pages, column by column, without building objects. For one thread at a time.
class Digester {
 public:
  /// For these top-level fields of `schema`.
  Digester(const ROOT::RNTupleDescriptor& schema, std::vector<std::string> fields);
  Digester(const Digester&) = delete;
  Digester& operator=(const Digester&) = delete;
  ~Digester();

  /// The physical columns that the fields need, in the order in which Digest takes them.
  const std::vector<std::uint64_t>& Columns() const { return columns_; }
  /// The digest of one cluster. Throws if its columns do not fit together.
  std::uint64_t Digest(std::span<const StoredColumn> cluster, std::uint64_t entries);

  class Cursor;
  class Node;

 private:
  std::vector<std::uint64_t> columns_;
  std::vector<std::unique_ptr<Node>> fields_;
};

}  // namespace sheaf

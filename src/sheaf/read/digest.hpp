#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sheaf/format/stored_cluster.hpp"

namespace ROOT {
class RNTupleDescriptor;
}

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

  /// Whether the columns before `slot` of such a cluster can be digested, and then be forgotten. Thread-safe.
  bool MayCut(std::uint64_t entries, std::size_t slot) const;
  /// Begins a cluster that comes in steps.
  void Restart() { done_ = 0; }
  /// Takes the columns from the last cut up to `endSlot`. The last step returns the digest, and the others 0.
  std::uint64_t DigestUpTo(std::size_t endSlot, std::span<const StoredColumn> cluster, std::uint64_t entries);

  class Cursor;
  class Node;
  struct Workspace;

 private:
  struct Field {
    std::unique_ptr<Node> node;
    std::size_t endSlot = 0;  ///< It and the fields before it use the columns before this one.
  };

  /// Folds `fields` into the hash of each entry. If they are the last, it returns the digest.
  std::uint64_t FoldFields(std::span<const Field> fields, std::span<const StoredColumn> cluster, std::uint64_t entries);

  std::unique_ptr<Workspace> workspace_;
  std::vector<std::uint64_t> columns_;
  std::vector<Field> fields_;
  std::vector<bool> mayCut_;  ///< By slot.
  std::size_t done_ = 0;      ///< Fields of the present cluster.
};

}  // namespace sheaf

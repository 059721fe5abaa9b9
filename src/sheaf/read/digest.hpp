#pragma once

#include <cstdint>
#include <functional>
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
  /// The digest of one cluster. Throws if its columns do not fit together. With `fetch`, a page that has no `memory`
  /// has not come yet: `fetch` is called until it has, and the memory is let go when the page has been used.
  std::uint64_t Digest(std::span<const StoredColumn> cluster, std::uint64_t entries,
                       const std::function<void()>& fetch = {});
  /// The slots at which the runs of columns end that Digest reads side by side. Thread-safe.
  std::vector<std::size_t> FindRuns(const StoredCluster& cluster) const;

  class Cursor;
  class Node;
  struct Workspace;

 private:
  struct Field {
    std::unique_ptr<Node> node;
    std::size_t endSlot = 0;  ///< It and the fields before it use the columns before this one.
  };

  /// Where the run of fields ends that starts with `first`.
  std::size_t EndOfRun(std::size_t first, std::span<const StoredColumn> cluster, std::uint64_t entries) const;
  /// Folds the fields [first, end) into the hash of each entry. If they are the last, it returns the digest.
  std::uint64_t FoldFields(std::size_t first, std::size_t end, std::span<const StoredColumn> cluster,
                           std::uint64_t entries);

  std::unique_ptr<Workspace> workspace_;
  std::vector<std::uint64_t> columns_;
  std::vector<Field> fields_;
};

}  // namespace sheaf

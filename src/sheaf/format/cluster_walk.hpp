#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/format/stored_cluster.hpp"
#include "sheaf/format/stored_dataset.hpp"

namespace sheaf {

/// Says where the pages of some columns are, cluster after cluster, and holds one page list at a time. Pages are not
/// read. For one thread at a time.
class ClusterWalk {
 public:
  /// `columns` are physical and distinct, in the order of their slots. `dataset` must outlive the walk.
  ClusterWalk(const StoredDataset& dataset, const std::vector<std::uint64_t>& columns);

  const StoredDataset& Dataset() const { return *dataset_; }
  /// The number of the first cluster that starts at `entry` or later.
  std::uint64_t FindCluster(std::uint64_t entry);
  std::uint64_t FirstEntryOf(std::uint64_t cluster);
  /// Throws if it does not continue the cluster before it, in case that was the last to be located.
  StoredCluster Locate(std::uint64_t cluster);
  /// For messages.
  std::string FieldOf(std::size_t slot) const;

 private:
  struct Column {
    std::uint64_t id = 0;
    std::size_t listed = 0;  ///< Its place in `ascending_`.
    /// That of the first of the representations that share their values' numbers with it.
    std::size_t counter = 0;
    std::uint64_t bits = 0;
    /// Unless it is 0, the column has this many values an entry, and earlier ones than it lists are zeros.
    std::uint64_t deferredPerEntry = 0;
    bool startsSuppressed = false;
  };

  void Open(std::size_t group);
  /// Returns its place in the open page list.
  std::size_t OpenCluster(std::uint64_t cluster);
  /// Adds the next column to `cluster`. Returns the numbers of its values.
  Span AddColumn(std::size_t range, StoredCluster& cluster) const;
  [[noreturn]] void Refuse(const StoredCluster& cluster, std::size_t slot, const std::string& fault) const;

  const StoredDataset* dataset_;
  std::vector<Column> columns_;
  std::vector<std::uint64_t> ascending_;
  std::size_t group_ = 0;
  std::shared_ptr<const rootio::DecodedPageList> list_;
  std::uint64_t next_ = 0;                            ///< The cluster that `values_` is for.
  std::vector<std::optional<std::uint64_t>> values_;  ///< Before it, by counter.
};

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sheaf/format/stored_dataset.hpp"
#include "sheaf/rootio/column_decoder.hpp"

namespace sheaf {

/// Checks what no checksum shows: that in each cluster, every column has just the values that the entries, or the
/// collection, array or variant above it, call for.  For one thread at a time.
class ShapeCheck {
 public:
  /// For these top-level fields of `dataset`, which must outlive it. Throws for what the header and the page lists
  /// alone give away.
  ShapeCheck(const StoredDataset& dataset, const std::vector<std::string>& fields);

  bool Decodes(std::uint64_t column) const { return decodings_.contains(column); }
  /// Takes some physical columns of the present cluster, and decodes those of offsets and of variants' tags.
  void Take(std::span<const std::uint64_t> columns, std::span<const StoredColumn> loaded);
  /// Throws unless the columns that were taken fit together, and forgets them.
  void EndCluster(const StoredDataset::Cluster& cluster);

 private:
  struct Field {
    std::uint64_t id = 0;
    std::uint64_t repetitions = 1;
    bool isVariant = false;
    bool isOptional = false;
    std::vector<std::vector<std::uint64_t>> representations;  ///< The physical columns of each.
    std::vector<Field> children;
  };
  /// What a column of offsets or tags says in one cluster.
  struct Reach {
    std::vector<std::uint64_t> items;  ///< Of a collection, or of each alternative of a variant.
    bool hasSeveralAtOnce = false;
    bool isInOrder = true;
  };
  struct Decoding {
    rootio::ColumnDecoder decode;
    std::size_t alternatives = 0;  ///< 0 for offsets.
  };

  Field Examine(std::uint64_t id);
  Reach Survey(const StoredColumn& column, const Decoding& decoding);
  /// `values` is unset below a column that was not taken.
  void Check(const StoredDataset::Cluster& cluster, const Field& field, std::optional<std::uint64_t> values) const;
  [[noreturn]] void Refuse(const StoredDataset::Cluster& cluster, const Field& field, const std::string& fault) const;
  void CheckNumbering(std::uint64_t column, const Field& field) const;

  const StoredDataset* dataset_;
  std::vector<Field> fields_;
  std::map<std::uint64_t, Decoding> decodings_;
  std::map<std::uint64_t, Reach> reaches_;
  Buffer scratch_;
  std::vector<std::uint64_t> words_;
};

}  // namespace sheaf

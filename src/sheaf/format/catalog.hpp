#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sheaf/base/text.hpp"
#include "sheaf/format/record.hpp"

namespace sheaf {

/// An ordinary ROOT object, ready for its key.
struct StoredObject {
  std::string path;  ///< Its name, after any folders.
  std::string className;
  std::string title;
  Bytes payload;  ///< Uncompressed.
  TypeSet types;
};

/// Throws UsageError unless `path` can name a dataset or object: "name" or "folder/name".
void CheckPath(const std::string& path);

/// Everything that the end of a file lists. Commit fills it from the ranks, recovery from a scan.
class Catalog {
 public:
  struct Dataset {
    NamedSchema schema;
    std::uint64_t schemaHash = 0;
    std::uint64_t maxKeySize = 0;
    TypeSet streamedTypes;
    std::vector<Record> clusters;
  };

  /// A dataset's schema must come before its clusters.
  void Add(Record record);
  void Add(StoredObject object) { objects_.push_back(std::move(object)); }
  /// Whether the cluster's schema has been added.
  bool Knows(const Record& cluster) const;

  /// Puts the clusters in entry order: by order key, then those without one by offset.
  /// Throws if any two keys overlap, or one starts before `firstOffset`.
  void Seal(std::uint64_t firstOffset);

  const std::map<std::uint32_t, Dataset>& Datasets() const { return datasets_; }
  const std::vector<StoredObject>& Objects() const { return objects_; }
  /// The keys of all records and pages; by offset after Seal.
  const std::vector<Span>& Keys() const { return keys_; }
  std::uint64_t PaddingBytes() const { return paddingBytes_; }

 private:
  std::map<std::uint32_t, Dataset> datasets_;
  std::vector<StoredObject> objects_;
  std::vector<Span> keys_;
  std::uint64_t paddingBytes_ = 0;
  std::pair<std::uint32_t, Bytes> lastAttachment_;  ///< A writer repeats its types in every cluster.
};

}  // namespace sheaf

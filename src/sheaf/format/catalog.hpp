#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sheaf/base/text.hpp"
#include "sheaf/format/record.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/schema_union.hpp"

namespace sheaf {

/// An ordinary ROOT object, ready for its key.
struct StoredObject {
  std::string path;  ///< Its name, after any folders. Without a name, it gives the last folder its title.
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
  /// One of the schemas that a dataset's writers had.
  struct Variant {
    std::uint64_t hash = 0;
    std::uint64_t offset = 0;  ///< Of its record.
    Schema schema;
    std::string owner;
  };
  struct Dataset {
    NamedSchema schema;  ///< After Seal, the union of the variants.
    std::vector<Variant> variants;
    std::optional<rootio::SchemaUnion> united;  ///< If there are several, with a member for each.
    std::uint64_t maxKeySize = 0;
    TypeSet streamedTypes;
    std::vector<Record> clusters;  ///< Packed.
    std::vector<Record> attributeRecords;
    std::optional<std::vector<rootio::ClusterGroup>> listed;  ///< If the page lists are written already.

    /// For each variant's hash, its index.
    std::map<std::uint64_t, std::size_t> IndexVariants() const;
  };

  /// A schema must come before its clusters, and may come again. `owner` says in messages who wrote it.
  void Add(Record record, const std::string& owner = {});
  void Add(std::vector<Record> records);
  void Add(StoredObject object) { objects_.push_back(std::move(object)); }
  /// Whether the record needs no schema, or that has been added.
  bool Knows(const Record& record) const;

  /// Puts the clusters in entry order: by the place of their task, then by order key, then those without one by offset.
  /// Of two that cover the same input, the later stays. Unites the schemas of each dataset; if that fails and there is
  /// a `keepApart` to tell, they become datasets of their own.
  /// Throws if any two keys overlap, or one starts before `firstOffset`.
  void Seal(std::uint64_t firstOffset, const Warn& keepApart = {});

  /// Notes that a dataset's page lists are written with `padding`, and that they and those before reach to `end`.
  void SetListed(std::uint32_t dataset, std::vector<rootio::ClusterGroup> groups, std::uint64_t end,
                 std::uint64_t padding);
  /// 0 unless there are any.
  std::uint64_t ListsEnd() const { return listsEnd_; }

  const std::map<std::uint32_t, Dataset>& Datasets() const { return datasets_; }
  const std::vector<StoredObject>& Objects() const { return objects_; }
  /// The keys of all records and pages; by offset after Seal.
  const std::vector<Span>& Keys() const { return keys_; }
  std::uint64_t PaddingBytes() const { return paddingBytes_; }

 private:
  void AddSchema(const Record& record, const std::string& owner);
  void DropRepeated(Dataset& dataset);
  void SplitUp(Dataset& dataset, const Warn& warn, const std::string& cause);

  std::map<std::uint32_t, Dataset> datasets_;  ///< In the order in which they came.
  std::map<std::string, std::uint32_t> byName_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> bySchema_;
  std::set<std::uint64_t> schemaOffsets_;
  std::vector<StoredObject> objects_;
  std::vector<Span> keys_;
  std::uint64_t paddingBytes_ = 0;
  std::uint64_t listsEnd_ = 0;
  std::pair<std::uint32_t, Bytes> lastAttachment_;  ///< A writer repeats its types in every cluster.
};

}  // namespace sheaf

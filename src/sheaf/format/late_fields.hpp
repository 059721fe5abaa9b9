#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "sheaf/base/byte_source.hpp"
#include "sheaf/format/catalog.hpp"

namespace sheaf {

/// Seals packed bytes, has them written into the file's tail, and says how to list them.
using PageStore = std::function<Page(ByteView packed, std::uint32_t elements, std::uint32_t compression)>;

/// Whether a Widener of the dataset may read pages.
bool MayReadCounters(const Catalog::Dataset& dataset);

/// Lists the clusters of a dataset with several variants in the columns of their union. What a cluster lacks is pages
/// of zeros, one for each size.
class Widener {
 public:
  /// `written` holds the clusters, or is null where they cannot be read back; only the counter of an array that has no
  /// sibling is read.
  Widener(const Catalog::Dataset& dataset, PageStore store, const ByteSource* written);

  /// For each pair of arrays that may be siblings, in how many of `clusters` their numbers of items differ. A name may
  /// suggest a counter by chance.
  std::vector<std::uint64_t> CompareArrays(std::span<const Record* const> clusters) const;
  /// Before Widen: the same, of all clusters of the dataset.
  void SetDifferences(std::vector<std::uint64_t> differences) { differences_ = std::move(differences); }

  /// Valid until the next call.
  const ClusterPages& Widen(std::uint64_t schemaHash, const ClusterPages& own);

 private:
  const rootio::UnionMember& MemberOf(std::uint64_t schemaHash, const ClusterPages& own) const;
  void FillBlanks(std::span<const rootio::Blank> blanks, std::uint64_t values);
  /// Lists the array's offsets, and returns the number of its items. Nothing if it stays empty.
  std::optional<std::uint64_t> FindOffsets(const ClusterPages& own, const rootio::UnionMember& member,
                                           const rootio::LateField& late);

  const Catalog::Dataset* dataset_;
  const rootio::SchemaUnion* united_;
  std::map<std::uint64_t, std::size_t> variants_;
  PageStore store_;
  const ByteSource* written_;
  std::map<std::pair<std::uint64_t, std::uint32_t>, Page> zeros_;  ///< By size and compression.
  /// A late array, and one that could lend it its offsets. The values index `differences_`.
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> pairs_;
  std::vector<std::uint64_t> differences_;
  ClusterPages wide_;
};

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sheaf/format/page_stream.hpp"
#include "sheaf/rootio/column_decoder.hpp"

namespace sheaf {

/// Checks what no checksum shows: that in each cluster, every column has just the values that the entries, or the
/// collection, array or variant above it, call for.  For one thread at a time.
class ShapeCheck {
 public:
  /// For these top-level fields of `schema`, which must outlive it. Throws for what the header alone gives away.
  /// `columns` are those of the slices that it will take, and include all of the fields'.
  ShapeCheck(const ROOT::RNTupleDescriptor& schema, const std::vector<std::string>& fields,
             const std::vector<std::uint64_t>& columns);

  bool Decodes(std::size_t slot) const { return surveys_.contains(slot); }
  /// Decodes the slice's offsets and variants' tags. Throws unless the fields that it completes fit together.
  void Take(const PageStream::Slice& slice);

 private:
  using Slots = std::map<std::uint64_t, std::size_t>;  ///< By physical column.

  struct Field {
    std::uint64_t id = 0;
    std::uint64_t repetitions = 1;
    bool isVariant = false;
    bool isOptional = false;
    std::vector<std::vector<std::size_t>> representations;  ///< The slots of each.
    std::size_t endSlot = 0;                                ///< Its own and its subfields' lie before this one.
    std::vector<Field> children;
  };
  /// What a column of offsets or tags says in one cluster.
  struct Reach {
    std::vector<std::uint64_t> items;  ///< Of a collection, or of each alternative of a variant.
    bool hasSeveralAtOnce = false;
    bool isInOrder = true;
  };
  struct Survey {
    rootio::ElementReader reader;
    std::size_t alternatives = 0;  ///< 0 for offsets.
    Reach reach;
  };

  Field Examine(std::uint64_t id, Slots& slots);
  void Follow(const StoredPage& page, Survey& survey);
  void Check(const StoredCluster& cluster, const Field& field, std::uint64_t values) const;
  [[noreturn]] void Refuse(const StoredCluster& cluster, const Field& field, const std::string& fault) const;

  const ROOT::RNTupleDescriptor* schema_;
  std::vector<Field> fields_;              ///< In the order in which slices complete them.
  std::size_t checked_ = 0;                ///< Of them, in the present cluster.
  std::map<std::size_t, Survey> surveys_;  ///< By slot.
  Buffer unzipped_;
  Buffer unpacked_;
};

}  // namespace sheaf

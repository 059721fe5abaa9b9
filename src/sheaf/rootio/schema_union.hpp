#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sheaf/base/bytes.hpp"

namespace sheaf::rootio {

/// Tells how many values a cluster has at some depth, from its page list alone.
struct Tally {
  std::vector<std::uint32_t> columns;  ///< The representations of one column. If there are none, the entries count.
  std::uint64_t repetitions = 1;       ///< Of its elements in each value.
};

/// A column of the union that a writer lacks.
struct Blank {
  std::uint32_t column = 0;
  std::uint64_t bits = 0;
  std::uint64_t repetitions = 0;  ///< Zeros for each value. 0 inside a collection, which is empty.
  bool isSuppressed = false;
};

/// A top-level collection of numbers whose lengths another field holds too, as `nJet` does for `Jet_pt`.
struct CountedArray {
  std::string counter;
  std::uint32_t offsets = 0;  ///< The column.
  int encoding = 0;           ///< Of that column.
  Tally items;
};

/// A field of the union that a writer lacks.
struct LateField {
  std::string name;
  Tally values;
  std::vector<Blank> blanks;

  /// For a counted array whose counter the writer has. The first blank is then of its offsets.
  struct Counted {
    std::string counter;
    int encoding = 0;
    std::uint32_t counterColumn = 0;
    std::uint64_t counterBits = 0;
    /// Turns a page of the counter into one of offsets, which go on from `end`.
    std::function<Bytes(ByteView packed, std::uint32_t elements, std::uint64_t& end)> makeOffsets;
    std::vector<Blank> items;
  };
  std::optional<Counted> counted;
};

/// How the clusters of one schema become those of the union.
struct UnionMember {
  std::vector<std::uint32_t> columns;  ///< For each of its own, that of the union.
  std::vector<LateField> late;
  std::map<std::string, CountedArray> arrays;
};

struct SchemaUnion {
  Bytes header;
  std::size_t columns = 0;
  std::vector<UnionMember> members;
};

struct OwnedHeader {
  ByteView header;
  std::string owner;  ///< For messages: "task 7".
};

/// All fields of the headers, matched by name at any depth, in the order in which they first appear. Throws UsageError
/// if a name has two types, or if a field that one of them lacks cannot hold a zero.
SchemaUnion UniteSchemas(std::span<const OwnedHeader> headers);

}  // namespace sheaf::rootio

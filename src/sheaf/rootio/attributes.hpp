#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sheaf/rootio/envelopes.hpp"

// An attribute set is a small RNTuple of its own: a range of entries, and the user's fields. sheaf holds each of its
// entries as a row of words, which can be split, repeated and joined without dictionaries. A row has each number as
// ColumnDecoder gives it, the length before a collection's items, and the tag before a variant's value.
namespace sheaf::rootio {

using Words = std::vector<std::uint64_t>;

/// Packed and not compressed.
struct PlainPage {
  Bytes bytes;
  std::uint32_t elements = 0;
};

/// Whether this ROOT writes them.
bool HasAttributeSets();

/// Throws for a set of a later version, and for any if this ROOT can list but not write them.
std::vector<LinkedSet> ListAttributeSets(const ROOT::RNTupleDescriptor& stored);

/// The header of a set with the fields of a user's schema or, if `isStored`, of another set. It has one encoding for
/// each type. Throws UsageError for fields that ROOT does not read there.
Bytes MakeAttributeHeader(const std::string& name, const ROOT::RNTupleDescriptor& schema, bool isStored);

/// `columns` has the pages of each physical column of one cluster.
std::vector<Words> SplitRows(const ROOT::RNTupleDescriptor& schema, std::span<const std::vector<PlainPage>> columns,
                             std::uint64_t entries);
/// A page for each column of a header from MakeAttributeHeader.
std::vector<PlainPage> JoinRows(ByteView header, std::span<const Words> rows);

}  // namespace sheaf::rootio

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sheaf/format/catalog.hpp"
#include "sheaf/rootio/attributes.hpp"

namespace sheaf {

class Container;
class StoredDataset;

/// Values for a range of entries, or for a piece of such a range.
struct AttributeRow {
  std::uint64_t first = 0;
  std::uint64_t length = 0;
  std::uint64_t number = 0;   ///< Among the rows that its writer was given, or that its input has.
  std::uint64_t skipped = 0;  ///< Entries of the whole range before this piece.
  rootio::Words values;
};

struct AttributeSet {
  Schema schema;
  std::vector<AttributeRow> rows;
};

using AttributeSets = std::map<std::string, AttributeSet>;

/// For the notes of a record, where the ranges count the entries of its writer. No sets give no bytes.
Bytes EncodeAttributeSets(const AttributeSets& sets);

/// The sets of a dataset in any file, without the classes of their fields.
AttributeSets ReadAttributeSets(const Container& container, const StoredDataset& dataset);

/// What the records of a sealed dataset hold, with the ranges that the entries have in the file. A range whose entries
/// lie apart there becomes several rows. Sets of one name with different fields become NAME_1, NAME_2, ...
AttributeSets CollectAttributeSets(const Catalog::Dataset& dataset);

}  // namespace sheaf

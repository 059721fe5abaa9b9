#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sheaf/base/pages.hpp"

namespace ROOT {
class RNTupleDescriptor;
}

namespace sheaf::rootio {

/// A line per field, in order, with everything that decides what its pages mean. Descriptions are left out.
std::vector<std::string> DescribeSchema(ByteView header);

std::size_t CountColumns(ByteView header);

/// Some top-level fields of a stored dataset, as a schema of their own.
struct Selection {
  Bytes header;
  std::vector<std::uint64_t> sourceColumns;  ///< For each column of `header`, the stored column with its pages.
};

/// Selects `fields` in the order given, without needing their dictionaries. Fields that were added while the dataset
/// was being written become ordinary ones. A projected field brings along as much of its source as it needs.
Selection SelectFields(const ROOT::RNTupleDescriptor& stored, const std::string& name,
                       const std::vector<std::string>& fields);

}  // namespace sheaf::rootio

#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "sheaf/base/columns.hpp"
#include "sheaf/base/pages.hpp"

namespace ROOT {
class RNTupleModel;
}  // namespace ROOT

namespace sheaf::rootio {

/// What ROOT needs to know to cut entries into pages and clusters.
struct FillSettings {
  std::uint32_t compression = 0;  ///< ROOT splits numbers into byte planes only if this is not 0.
  std::uint64_t clusterSize = 0;
  std::uint64_t pageSize = 0;
  /// Limits, if not 0: on the open pages of all columns, and on a cluster before compression.
  std::uint64_t openBytes = 0;
  std::uint64_t clusterBytes = 0;

  std::uint64_t MostOpenBytes(std::size_t columns) const {
    return openBytes > 0 ? openBytes : std::max({2 * clusterSize, 4 * pageSize, std::uint64_t{4096} * columns});
  }
  std::uint64_t MostClusterBytes() const {
    return clusterBytes > 0 ? clusterBytes : std::max(10 * clusterSize, pageSize);
  }
};

/// The schema of this model. Throws UsageError for a model that cannot be written.
Schema MakeSchema(const std::string& name, const ROOT::RNTupleModel& model, const FillSettings& settings);

}  // namespace sheaf::rootio

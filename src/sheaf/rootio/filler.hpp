#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "sheaf/base/columns.hpp"
#include "sheaf/base/pages.hpp"

namespace ROOT {
class REntry;
class RNTupleModel;
class RNTupleWriter;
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

/// The schema that a Filler of this model writes. Throws UsageError for a model that cannot be written.
Schema MakeSchema(const std::string& name, const ROOT::RNTupleModel& model, const FillSettings& settings);

class Sink;

/// Turns entries into packed pages with ROOT's own fields. For one thread at a time.
class Filler {
 public:
  /// Works on a clone of `model`. `receiver` must outlive the Filler.
  Filler(const ROOT::RNTupleModel& model, const FillSettings& settings, PageReceiver& receiver);
  Filler(const Filler&) = delete;
  Filler& operator=(const Filler&) = delete;
  /// Drops the entries that were not flushed.
  ~Filler();

  const ROOT::RNTupleModel& Model() const;
  std::unique_ptr<ROOT::REntry> CreateEntry() const;
  /// To fill with. Its Fill is inline, and a call less per entry shows. After an exception from it, the open cluster
  /// may hold a part of an entry and must not be flushed.
  ROOT::RNTupleWriter& Entries() { return *writer_; }
  void FlushCluster();
  /// Ends the cluster, and from now on hands `elements` what is filled instead of packing it.
  void Divert(ElementReceiver& elements);
  /// Ends the cluster, and stores the field with another of its column representations from now on.
  void SetRepresentation(const std::string& field, std::uint16_t index);

 private:
  ROOT::RNTupleModel* model_ = nullptr;  ///< Owned by `writer_`.
  Sink* sink_ = nullptr;                 ///< Owned by `writer_`.
  std::unique_ptr<ROOT::RNTupleWriter> writer_;
};

}  // namespace sheaf::rootio

#pragma once

#include <cstdint>
#include <vector>

#include "workloads/common/bound_columns.hpp"
#include "workloads/common/column_reader.hpp"

namespace sheaf::workloads {

/// The 15 columns of NanoAOD that the ttbar analysis reads, and the skim's cuts on them.
class SkimEvent {
 public:
  static constexpr const char* kDataset = "Events";

  /// They point into this object.
  BoundColumns Columns();
  /// Loads an entry without its soft objects. False, and loaded only in part, if the event is not kept.
  bool Select(ColumnReader& reader, std::uint64_t entry);

 private:
  std::vector<float> jetPt_, jetTag_, jetEta_, jetMass_, jetPhi_;
  std::vector<float> electronPt_, electronEta_, electronSip3d_;
  std::vector<float> muonPt_, muonEta_, muonIsolation_, muonSip3d_;
  std::vector<std::int32_t> jetId_, electronId_;
  std::vector<bool> muonId_;
};

}  // namespace sheaf::workloads

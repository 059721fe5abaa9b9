#pragma once

#include <cstdint>
#include <string>

#include "workloads/common/write_job.hpp"

namespace sheaf::workloads {

struct SyntheticJob {
  std::string output;
  std::uint64_t entriesPerWriter = 0;
  WriteOptions options;
  bool fillsBatches = false;
};

/// All writers into one file.
WriteResult WriteSynthetic(const Team& team, const SyntheticJob& job);

/// Each writer into a file of its own: for "out.root", into "out.0.root" and so on; for a device, all into it.
WriteResult WriteSyntheticSeparately(const Team& team, const SyntheticJob& job);

}  // namespace sheaf::workloads

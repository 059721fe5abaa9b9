#pragma once

#include <mpi.h>

#include <cstdint>
#include <string>
#include <vector>

#include "sheaf/error.hpp"

namespace sheaf {

struct Verification {
  struct DatasetReport {
    std::string name;
    std::uint64_t entries = 0;
    std::uint64_t clusters = 0;
    std::uint64_t pages = 0;
    std::uint64_t pagesWithoutChecksum = 0;  ///< Never in sheaf's own files.
    std::uint64_t payloadBytes = 0;
  };

  std::vector<DatasetReport> datasets;
  std::vector<std::string> otherObjects;  ///< ROOT gives these no checksum, so only their keys are checked.
  std::uint64_t keys = 0;
  std::uint64_t fileBytes = 0;
  std::uint64_t paddingBytes = 0;
};

/// Checks a ROOT file at a path or URL, whoever wrote it: that its keys form one chain, that no pages or envelopes
/// overlap, every RNTuple checksum, that each page decompresses, that each column has the values that its cluster
/// needs, and sheaf's records against the footers. Throws Error at the first fault. Memory use follows the page lists
/// and one column of a cluster.
Verification Verify(const std::string& path);
/// Collective: the ranks share the clusters. All throw the same error, but only rank 0 gets the report.
Verification Verify(MPI_Comm comm, const std::string& path);

}  // namespace sheaf

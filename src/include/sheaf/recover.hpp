#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "sheaf/error.hpp"
#include "sheaf/summary.hpp"
#include "sheaf/task_key.hpp"

namespace sheaf {

struct RecoverOptions {
  /// Finishes the input itself and renames it, instead of copying. It overwrites nothing that is intact, so it can
  /// be interrupted and run again. It copies all the same, with a warning, where locks do not reach all nodes, and if
  /// the input is a finished file that lists more than can be recovered.
  bool inPlace = false;
  /// If not set, warnings go to standard error.
  std::function<void(const std::string&)> onWarning;
  /// Lets the output replace another job's dataset in a store, where the old one cannot be kept.
  bool replace = false;
  /// In each rank. They share the reading, and the writing of a file.
  int threads = 1;
};

struct Recovery {
  struct WriterReport {
    std::string dataset;
    std::uint32_t rank = 0;
    std::uint32_t writer = 0;
    std::uint64_t clusters = 0;
    std::uint64_t entries = 0;
    std::uint64_t missingClusters = 0;  ///< Before its last intact one. What came after leaves no trace.
  };
  struct DatasetReport {
    std::string name;
    std::uint64_t clusters = 0;
    std::uint64_t entries = 0;
  };

  Summary summary;
  std::vector<DatasetReport> datasets;
  std::vector<WriterReport> writers;
  std::set<TaskKey> tasks;            ///< Of a shared file, those that are kept. It has no `writers`.
  std::uint64_t damagedClusters = 0;  ///< Whose record was found, but not intact with all its pages.
};

/// Makes a valid file `output` of every intact cluster in `input`, an unfinished or damaged file of sheaf's.
/// An earlier `output` is kept as OUTPUT.old.N, with a warning.
/// Unless it works in place, it does not change `input`. Memory use is one cluster's for each thread, and about
/// eight bytes for each page.
/// Either may be a URL. For a store's, an `output` that is empty or the same finishes the dataset where it lies.
Recovery Recover(const std::string& input, const std::string& output, const RecoverOptions& options = {});
/// Collective: the ranks share the work, but for a copy from a store. All throw the same error, but only rank 0 gets
/// the report and the warnings.
Recovery Recover(MPI_Comm comm, const std::string& input, const std::string& output,
                 const RecoverOptions& options = {});

}  // namespace sheaf

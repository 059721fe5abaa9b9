#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/task_key.hpp"
#include "workloads/common/input_plan.hpp"
#include "workloads/common/write_job.hpp"

namespace sheaf::workloads {

struct CopyJob {
  InputRequest inputs;               ///< Its columns may start with "DATASET:", as may the next two.
  std::vector<std::string> drops;    ///< Patterns.
  std::vector<std::string> renames;  ///< "OLD=NEW".
  bool keepsCommon = false;          ///< Only the columns that all inputs have.
  bool skipsBad = false;
  bool keepsClusters = false;  ///< Of RNTuples, as they are.

  std::string output;
  WriteOptions options;
  bool hasClusterSize = false;  ///< Whether the option was given, even with its default value.
  bool hasPageSize = false;
  std::optional<std::uint64_t> maxSize;  ///< If set, there are as many outputs as that takes.
  std::optional<TaskKey> task;           ///< If set, the output is a shared file.
};

/// What a copy has not taken, although it was not told to drop it.
struct Omissions {
  struct Input {
    std::string path;
    std::string reason;
  };
  struct Field {
    std::string dataset;
    std::string name;
  };
  std::vector<Input> skipped;
  std::vector<Field> leftOut;
};

struct CopyResult {
  WriteResult written;
  Omissions omissions;
};

/// Copies datasets in input order, split over all writers. Unless datasets are chosen, other objects come too.
CopyResult Copy(const Team& team, const CopyJob& job);

}  // namespace sheaf::workloads

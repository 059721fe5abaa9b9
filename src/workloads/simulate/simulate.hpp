#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sheaf/read_options.hpp"
#include "workloads/common/write_job.hpp"
#include "workloads/simulate/event.hpp"

namespace sheaf::workloads {

struct SimulateJob {
  Step first = Step::kGenerate;
  Step last = Step::kReduce;
  std::string input;  ///< What the step before `first` wrote.
  ReadOptions reading;
  /// How many events to generate, or to take from the start of the input. If not set, all of the input.
  std::optional<std::uint64_t> events;
  /// Each rank processes all these events, under numbers of its own, instead of a share.
  bool isForEachRank = false;
  std::uint64_t seed = 0;
  std::string output;
  WriteOptions options;

  /// "digitise,reconstruct".
  std::string Steps() const;
};

struct SimulateResult {
  WriteResult written;  ///< With the phase "startup", which is not a part of its seconds.
  std::uint64_t events = 0;
};

/// Runs the steps, and writes the dataset Events, the dataset Runs with an entry for each writer, and the histogram
/// "multiplicity".
SimulateResult Simulate(const Team& team, const SimulateJob& job);

}  // namespace sheaf::workloads

#pragma once

#include <string>

#include "workloads/input_plan.hpp"

namespace sheaf::workloads {

struct ReadJobResult {
  ReadResult total;
  double seconds = 0;  ///< From the barrier before the inputs are opened until the slowest rank is done.
  std::string dataset;
  std::size_t columns = 0;
};

/// Reads and checks one dataset of the inputs, split over all workers.
ReadJobResult Read(const Team& team, InputRequest request);

}  // namespace sheaf::workloads

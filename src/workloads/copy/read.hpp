#pragma once

#include <string>

#include "workloads/common/input_plan.hpp"

namespace sheaf::workloads {

struct ReadJobResult {
  ReadResult total;
  Traffic traffic;
  double seconds = 0;  ///< From the barrier before the inputs are opened until all ranks and caches are done.
  std::string dataset;
  std::size_t columns = 0;
};

/// Reads and checks one dataset of the inputs, split over all workers.
ReadJobResult Read(const Team& team, InputRequest request);

}  // namespace sheaf::workloads

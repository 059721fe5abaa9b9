#pragma once

#include "workloads/simulate/toolkit.hpp"

namespace sheaf::workloads {

std::unique_ptr<Generator> MakePythia(std::uint64_t seed);

}  // namespace sheaf::workloads

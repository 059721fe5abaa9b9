#pragma once

#include "workloads/toolkit.hpp"

namespace sheaf::workloads {

std::unique_ptr<Generator> MakePythia(std::uint64_t seed);

}  // namespace sheaf::workloads

#pragma once

#include <cstdint>

#include "sheaf/file.hpp"
#include "workloads/copy/shares.hpp"

namespace sheaf::workloads {

/// Collective. Gives the file every dataset of the plan, with its entries in the window. Returns how many of them an
/// earlier run had copied.
std::uint64_t CopyDatasets(const Team& team, const MergePlan& plan, const Window& window, File& file);

}  // namespace sheaf::workloads

#pragma once

#include <set>
#include <string>

#include "sheaf/file.hpp"
#include "workloads/common/team_inputs.hpp"

namespace sheaf::workloads {

/// Adds the objects beside an input's datasets to the file, which adds up those of one name from several inputs.
/// `withOldCycles`, earlier cycles are kept if the name is not in `known`, which it then joins. Throws, naming the
/// object, if one cannot be read.
void CarryObjects(const TeamInputs& inputs, const std::string& path, bool withOldCycles, std::set<std::string>& known,
                  File& file);

}  // namespace sheaf::workloads

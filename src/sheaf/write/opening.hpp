#pragma once

#include <string>

#include "sheaf/write/destination.hpp"

namespace sheaf {

/// Collective: checks and compares the options, and opens the file or store that `output` names. Throws on all ranks
/// together, and then leaves nothing behind.
Opening OpenTogether(Group& group, const std::string& output, WriteOptions options, Failure& failure);

}  // namespace sheaf

#pragma once

#include <functional>
#include <string>

#include "sheaf/write/destination.hpp"

namespace sheaf {

/// As OpenFileDestination, for the output that it was made for.
using OpenDestination = std::function<void(const Group& group, Opening& opening, Failure& failure)>;

/// Collective: checks and compares the options, and opens the file or store that `output` names. Throws on all ranks
/// together, and then leaves nothing behind.
Opening OpenTogether(Group& group, const std::string& output, WriteOptions options, Failure& failure,
                     const OpenDestination& open = {});

/// Collective. The head of a new file without padding, with rank 0's UUID.
Head AgreeOnHead(const Group& group, const std::string& name, std::uint32_t compression);

}  // namespace sheaf

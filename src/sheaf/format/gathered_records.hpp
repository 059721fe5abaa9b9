#pragma once

#include <vector>

#include "sheaf/base/group.hpp"
#include "sheaf/format/record.hpp"

namespace sheaf {

/// Collective, and fails on all ranks. Returns the ranks' packed records on rank 0, in rank order, and takes rank 0's
/// out of `own`. Unless they come `withPages`, each names the rank that holds these, and costs rank 0 a few hundred
/// bytes however wide it is. Of equal schemas and types, only the first has its attachment.
std::vector<Record> GatherRecords(const Group& group, std::vector<Record>& own, bool withPages);

}  // namespace sheaf

#pragma once

#include <span>

#include "sheaf/format/list_writer.hpp"

namespace sheaf {

/// Collective. Whether the page lists of the ranks' records are long enough for all ranks to write them, or must be
/// because rank 0 has records whose pages another rank holds.
bool IsWorthSharing(const Group& group, std::span<const Record> records);

/// Collective. Writes the page lists of rank 0's sealed catalog, and notes them there. Rank 0 says only which cluster
/// belongs to which group; their pages go from the ranks that hold them straight to those that list them.
/// `held` is what GatherRecords has left on the other ranks. Of `output`, rank 0's numbers count.
void WriteListsTogether(const Group& group, Catalog& catalog, std::span<const Record> held, ListOutput& output);

}  // namespace sheaf

#pragma once

#include "workloads/copy/copy.hpp"

namespace sheaf::baselines {

/// Converts one tree of one local file with ROOT's RNTupleImporter, which compresses on the team's threads.
workloads::WriteResult ImportWithRoot(const workloads::Team& team, const workloads::CopyJob& job);

}  // namespace sheaf::baselines

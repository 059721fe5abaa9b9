#pragma once

#include "workloads/synthetic/synthetic.hpp"

namespace sheaf::baselines {

/// Writes the synthetic workload with ROOT's own RNTupleParallelWriter: the same events, timed in the same way, and
/// as safely published. Refuses options that ROOT does not have.
workloads::WriteResult WriteWithRoot(const workloads::Team& team, const workloads::SyntheticJob& job);

}  // namespace sheaf::baselines

#pragma once

#include "workloads/synthetic/synthetic.hpp"

namespace sheaf::workloads {
class Feeds;
}

namespace sheaf::baselines {

/// Throws UsageError unless the two below can do the job.
void RequireFitForRoot(const workloads::Team& team, const workloads::SyntheticJob& job);

/// Writes the synthetic workload with ROOT's own RNTupleParallelWriter: the same events, timed in the same way, and
/// as safely published. Refuses options that ROOT does not have.
workloads::WriteResult WriteWithRoot(const workloads::Team& team, const workloads::SyntheticJob& job);
/// The same with other events. One thread takes RNTupleWriter.
workloads::WriteResult WriteFedWithRoot(const workloads::Team& team, const workloads::SyntheticJob& job,
                                        workloads::Feeds& feeds);

}  // namespace sheaf::baselines

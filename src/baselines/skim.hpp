#pragma once

#include "workloads/skim/skim.hpp"

namespace sheaf::baselines {

// The ways to one output for each partition that ROOT itself offers. Each is for one process and for files.

/// One sequential writer for each partition, with implicit multithreading.
workloads::WriteResult SkimWithImt(const workloads::Team& team, const workloads::SkimPlan& plan,
                                   const WriteOptions& options);
/// A file for each input, and then the program hadd.
workloads::WriteResult SkimWithHadd(const workloads::Team& team, const workloads::SkimPlan& plan,
                                    const WriteOptions& options);
/// A file in memory for each input, which a TBufferMerger appends.
workloads::WriteResult SkimWithBufferMerger(const workloads::Team& team, const workloads::SkimPlan& plan,
                                            const WriteOptions& options);
/// An RNTupleParallelWriter for each partition.
workloads::WriteResult SkimWithParallelWriter(const workloads::Team& team, const workloads::SkimPlan& plan,
                                              const WriteOptions& options);

}  // namespace sheaf::baselines

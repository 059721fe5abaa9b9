#pragma once

#include "workloads/generate/generate.hpp"

namespace sheaf::baselines {

/// Collective. Writes the events as a TTree. ROOT does that on rank 0, and compresses on the team's threads.
workloads::WriteResult GenerateTree(const workloads::Team& team, const workloads::GenerateJob& job);

}  // namespace sheaf::baselines

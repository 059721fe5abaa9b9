#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "workloads/copy/copy.hpp"

namespace sheaf::baselines {

/// Runs ROOT's program hadd on local files, with its messages in `merged`.log. Ends it and returns false once
/// `mayGoOn` does.
bool RunHadd(const std::string& merged, const std::vector<std::string>& parts, std::uint32_t compression,
             const std::function<bool()>& mayGoOn);

/// Does a plain copy of local RNTuples with hadd, and syncs it. The time is that of hadd's process and the sync.
workloads::WriteResult MergeWithHadd(const workloads::Team& team, const workloads::CopyJob& job);

/// Of the largest program that this process has run.
std::uint64_t PeakRssOfChildren();

}  // namespace sheaf::baselines

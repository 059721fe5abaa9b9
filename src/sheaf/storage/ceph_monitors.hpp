#pragma once

#include <cstdint>
#include <string>

namespace sheaf::cephfs {

/// Asks the monitors that the user's Ceph configuration names, once per process and pool: CephFS itself does not tell.
/// Returns 0 for a replicated pool, and wherever librados, the configuration, a key or an answer is missing, or the
/// monitors are not those of `clusterId`, which old clients leave empty.
std::uint64_t PoolStripeWidth(const std::string& clusterId, const std::string& pool);

}  // namespace sheaf::cephfs

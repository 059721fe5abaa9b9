#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "sheaf/remote/retry.hpp"
#include "sheaf/storage/librados.hpp"

namespace sheaf::rados {

using Handle = std::unique_ptr<void, void (*)(void*)>;

inline const Librados& Calls() { return Librados::Get(); }
/// Throws SystemError, "cannot `action`", if `status` is negative.
void Check(int status, const std::string& action);

/// A client of the Ceph cluster. librados itself repeats a request until it is answered, so what is left of the policy
/// is how long to wait: for the timeout and the retry time together. Thread-safe.
class Connection {
 public:
  /// librados limits the time of a whole request, not silence. So only calls that cannot be cancelled get its limit.
  enum class Use : std::uint8_t { kOperations, kListing };

  /// A connection takes threads and several round trips, so the stores of a process share one while it lives.
  static std::shared_ptr<Connection> Share(const Patience& patience, Use use);

  Connection(Patience patience, Use use);

  void* Cluster() const { return cluster_.get(); }
  /// With the site's time limit, where the user has given none.
  const Patience& GetPatience() const { return patience_; }

  /// Counts the operations that the cluster has answered.
  std::atomic<std::uint64_t> answers = 0;

 private:
  void Configure(Use use);
  /// What Ceph's configuration gives an option, as text or in seconds.
  std::string Text(const char* option) const;
  double Limit(const char* option) const;

  Patience patience_;
  Handle cluster_;
};

/// What the policy knows the cluster as.
constexpr const char* kServer = "rados://";

}  // namespace sheaf::rados

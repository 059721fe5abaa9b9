#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "sheaf/objstore/daos/container.hpp"

namespace sheaf::daos {

/// One of DAOS's event queues, which several threads may share. Thread-safe.
class Channel {
 public:
  /// Each has a network context, which takes 30 MB over TCP.
  static constexpr std::size_t kMostInProcess = 4;

  /// A new one while the process has few, and else the one with the fewest users. It must not outlive `container`.
  static std::shared_ptr<Channel> Take(const Container& container);

  explicit Channel(const Container& container);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { daos_eq_destroy(handle_, 0); }

  daos_handle_t Handle() const { return handle_; }

  /// Waits for `longest` at most, and adds the indices of those of `events` that have completed to `completed`.
  /// One of them must be in flight. Returns DAOS's status.
  int Collect(std::span<daos_event_t> events, std::chrono::microseconds longest, std::vector<std::size_t>& completed);

 private:
  daos_handle_t handle_{};
  std::mutex mutex_;  ///< Guards the members below.
  std::condition_variable onPolled_;
  bool isPolled_ = false;  ///< One thread polls for all.
  std::set<daos_event_t*> completed_;
};

}  // namespace sheaf::daos

#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include "sheaf/objstore/daos/channel.hpp"
#include "sheaf/objstore/daos/request.hpp"

namespace sheaf::daos {

/// One caller's requests in flight on a Channel. For one thread at a time.
class EventQueue {
 public:
  static constexpr std::size_t kMostInFlight = 128;
  /// A server moves each value in a transfer of its own, and stops answering when it has too many.
  static constexpr std::size_t kMostValuesInFlight = 1024;
  /// Makes the request with this number when there is room for it, or none.
  using Source = std::function<std::optional<Request>(std::size_t)>;

  /// Silence::ExitIfTooLong bounds the time in which no request completes.
  EventQueue(const Container& container, Patience patience);
  EventQueue(const EventQueue&) = delete;
  EventQueue& operator=(const EventQueue&) = delete;
  ~EventQueue() = default;

  /// Runs requests 0 to `count` - 1. It starts none after a failure, which it throws once none is in flight: DAOS
  /// cannot cancel a request, and a server may reach into its memory until it completes.
  void Run(std::size_t count, const Source& source);

 private:
  void Start(Request request);
  /// Waits until at least one request has completed.
  void Collect();
  void Finish(std::size_t slot);
  /// Remembers what `action` throws, unless something failed before.
  void Attempt(const std::function<void()>& action);
  std::size_t InFlight() const { return kMostInFlight - freeSlots_.size(); }

  const Container* container_;
  Patience patience_;
  std::shared_ptr<Channel> channel_;
  // One element for each slot. They never move.
  std::vector<daos_event_t> events_;
  std::vector<std::optional<Request>> requests_;
  std::vector<std::size_t> freeSlots_;
  std::size_t valuesInFlight_ = 0;
  std::exception_ptr failure_;
};

}  // namespace sheaf::daos

#include "sheaf/objstore/daos/event_queue.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace sheaf::daos {

EventQueue::EventQueue(const Container& container, double patience)
    : container_(&container),
      patience_(patience),
      events_(kMostInFlight),
      requests_(kMostInFlight),
      freeSlots_(kMostInFlight) {
  std::iota(freeSlots_.begin(), freeSlots_.end(), 0);
  container.Check(daos_eq_create(&handle_), "daos_eq_create");
}

void EventQueue::Run(std::size_t count, const Source& source) {
  for (std::size_t next = 0; next < count && !failure_;) {
    if (freeSlots_.empty()) {
      Collect();
      continue;
    }
    Attempt([&] {
      if (std::optional<Request> request = source(next++)) Start(std::move(*request));
    });
  }
  while (InFlight() > 0) Collect();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void EventQueue::Start(Request request) {
  const std::size_t slot = freeSlots_.back();
  const char* call = request.Call();
  container_->Check(daos_event_init(&events_[slot], handle_, nullptr), "daos_event_init");
  try {
    // A call that returns an error has not launched its event.
    container_->Check(requests_[slot].emplace(std::move(request)).Start(&events_[slot]), call);
  } catch (...) {
    daos_event_fini(&events_[slot]);
    requests_[slot].reset();
    throw;
  }
  freeSlots_.pop_back();
}

void EventQueue::Collect() {
  constexpr int kMostFailedPolls = 100;
  const auto microseconds = static_cast<std::int64_t>(std::clamp(patience_, 1e-3, 1e6) * 1e6);
  std::array<daos_event_t*, kMostInFlight> completed{};
  int count = 0;
  for (int failedPolls = 0; count <= 0;) {
    count = daos_eq_poll(handle_, 1, microseconds, completed.size(), completed.data());
    if (count == 0 && !std::exchange(hasWarned_, true)) {
      PrintWarning(container_->Locate("no answer in time; still waiting, because DAOS cannot cancel a request"));
    }
    if (count < 0) Attempt([&] { container_->Check(count, "daos_eq_poll"); });
    if (count < 0 && ++failedPolls == kMostFailedPolls) {
      // To return would hand memory back to the caller that a server may still write to.
      std::fprintf(stderr, "sheaf: %s\n", container_->Explain(count, "daos_eq_poll").c_str());
      std::abort();
    }
  }
  for (int i = 0; i < count; ++i) Finish(completed[i] - events_.data());
}

void EventQueue::Finish(std::size_t slot) {
  const int status = events_[slot].ev_error;
  const int finalized = daos_event_fini(&events_[slot]);
  Attempt([&] {
    const Request& request = *requests_[slot];
    container_->Check(status, request.Call());
    container_->Check(finalized, "daos_event_fini");
    if (request.onSuccess) request.onSuccess(request);
  });
  requests_[slot].reset();
  freeSlots_.push_back(slot);
}

void EventQueue::Attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
  }
}

}  // namespace sheaf::daos

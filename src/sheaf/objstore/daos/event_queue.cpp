#include "sheaf/objstore/daos/event_queue.hpp"

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace sheaf::daos {

EventQueue::EventQueue(const Container& container, Patience patience)
    : container_(&container),
      patience_(std::move(patience)),
      channel_(Channel::Take(container)),
      events_(kMostInFlight),
      requests_(kMostInFlight),
      freeSlots_(kMostInFlight) {
  std::iota(freeSlots_.begin(), freeSlots_.end(), 0);
}

void EventQueue::Run(std::size_t count, const Source& source) {
  for (std::size_t next = 0; next < count && !failure_;) {
    if (freeSlots_.empty() || valuesInFlight_ >= kMostValuesInFlight) {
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
  container_->Check(daos_event_init(&events_[slot], channel_->Handle(), nullptr), "daos_event_init");
  try {
    // A call that returns an error has not launched its event.
    container_->Check(requests_[slot].emplace(std::move(request)).Start(&events_[slot]), call);
  } catch (...) {
    daos_event_fini(&events_[slot]);
    requests_[slot].reset();
    throw;
  }
  freeSlots_.pop_back();
  valuesInFlight_ += requests_[slot]->ValueCount();
}

void EventQueue::Collect() {
  constexpr int kMostFailedPolls = 100;
  Silence silence = container_->StartWaiting(patience_);
  std::vector<std::size_t> completed;
  for (int failedPolls = 0; completed.empty();) {
    const int status = channel_->Collect(events_, silence.Slice(), completed);
    if (completed.empty()) silence.ExitIfTooLong();
    Attempt([&] { container_->Check(status, "daos_eq_poll"); });
    if (status != 0 && ++failedPolls == kMostFailedPolls) {
      // To return would hand memory back to the caller that a server may still write to.
      std::fprintf(stderr, "sheaf: %s\n", container_->Explain(status, "daos_eq_poll").c_str());
      std::abort();
    }
  }
  for (const std::size_t slot : completed) Finish(slot);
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
  valuesInFlight_ -= requests_[slot]->ValueCount();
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

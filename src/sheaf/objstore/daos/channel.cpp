#include "sheaf/objstore/daos/channel.hpp"

#include <algorithm>
#include <array>

namespace sheaf::daos {

std::shared_ptr<Channel> Channel::Take(const Container& container) {
  static std::mutex mutex;
  static std::array<std::weak_ptr<Channel>, kMostInProcess> channels;
  const std::scoped_lock lock(mutex);
  std::weak_ptr<Channel>& leastUsed =
      *std::ranges::min_element(channels, {}, [](const std::weak_ptr<Channel>& one) { return one.use_count(); });
  std::shared_ptr<Channel> channel = leastUsed.lock();
  if (!channel) leastUsed = channel = std::make_shared<Channel>(container);
  return channel;
}

Channel::Channel(const Container& container) { container.Check(daos_eq_create(&handle_), "daos_eq_create"); }

int Channel::Collect(std::span<daos_event_t> events, std::chrono::microseconds longest,
                     std::vector<std::size_t>& completed) {
  const auto first = [&] { return completed_.lower_bound(events.data()); };
  const auto last = [&] { return completed_.upper_bound(&events.back()); };
  int status = 0;
  std::unique_lock lock(mutex_);
  const bool mayGoOn = onPolled_.wait_for(lock, longest, [&] { return !isPolled_ || first() != last(); });
  if (mayGoOn && first() == last()) {
    std::array<daos_event_t*, 128> polled{};
    isPolled_ = true;
    lock.unlock();
    status = daos_eq_poll(handle_, 1, longest.count(), polled.size(), polled.data());
    lock.lock();
    isPolled_ = false;
    onPolled_.notify_all();
    completed_.insert(polled.begin(), polled.begin() + std::max(status, 0));
  }
  std::for_each(first(), last(), [&](const daos_event_t* event) { completed.push_back(event - events.data()); });
  completed_.erase(first(), last());
  return std::min(status, 0);
}

}  // namespace sheaf::daos

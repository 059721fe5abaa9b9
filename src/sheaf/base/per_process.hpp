#pragma once

#include <pthread.h>
#include <unistd.h>

#include <functional>
#include <memory>
#include <mutex>
#include <utility>

namespace sheaf {

/// A mutex that no child inherits locked. Hold it briefly, and take no other meanwhile.
inline std::mutex& ForkSafeMutex() {
  static std::mutex mutex;
  [[maybe_unused]] static const int kStatus =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return mutex;
}

/// A thing with threads, connections or locks. A forked child has none of the threads and shares the connections, so
/// it makes its own thing on first use, and neither uses nor destroys its parent's. Thread-safe.
template <typename Thing>
class PerProcess {
 public:
  explicit PerProcess(std::function<std::shared_ptr<Thing>()> make)
      : make_(std::move(make)), thing_(new std::shared_ptr<Thing>(make_())) {}
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (process_ == getpid()) delete thing_;
  }

  Thing* operator->() const {
    const pid_t process = getpid();
    std::unique_lock lock(ForkSafeMutex());
    if (process_ == process) return thing_->get();
    lock.unlock();
    auto own = std::make_unique<std::shared_ptr<Thing>>(make_());
    const std::scoped_lock again(ForkSafeMutex());
    if (std::exchange(process_, process) != process) thing_ = own.release();
    return thing_->get();
  }

 private:
  std::function<std::shared_ptr<Thing>()> make_;
  mutable pid_t process_ = getpid();
  mutable std::shared_ptr<Thing>* thing_;
};

}  // namespace sheaf

#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace sheaf {

/// Lends things that serve one thread at a time, such as a queue with its connections. Thread-safe.
template <typename Thing>
class Pool {
 public:
  /// Unless it `isPersistent`, each use gets a new thing.
  Pool(std::function<std::unique_ptr<Thing>()> make, bool isPersistent)
      : make_(std::move(make)), isPersistent_(isPersistent) {}

  /// A thing that `use` throws with is not lent again.
  void Use(const std::function<void(Thing&)>& use) {
    std::unique_ptr<Thing> thing = TakeIdle();
    if (!thing) thing = make_();
    use(*thing);
    if (!isPersistent_) return;
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(thing));
  }

 private:
  std::unique_ptr<Thing> TakeIdle() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Thing> thing = std::move(idle_.back());
    idle_.pop_back();
    return thing;
  }

  std::function<std::unique_ptr<Thing>()> make_;
  bool isPersistent_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Thing>> idle_;
};

}  // namespace sheaf

#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "sheaf/base/per_process.hpp"

namespace sheaf {

/// Loads a thing once for all the threads that want it. It stays while any of them holds it. Thread-safe.
template <typename Name, typename Thing>
class SharedLoads {
 public:
  /// If it `keepsLast`, a thing also stays until another is asked for.
  explicit SharedLoads(bool keepsLast) : keepsLast_(keepsLast) {}

  /// `load` returns a Thing. If it throws, the next caller tries again.
  template <typename Load>
  std::shared_ptr<const Thing> Get(const Name& name, const Load& load) const {
    const std::shared_ptr<Slot> slot = Find(name);
    const std::scoped_lock lock(slot->loading);
    if (!slot->thing) slot->thing.reset(new Thing(load()));  // NOLINT(modernize-make-unique): it need not be movable.
    return {slot, slot->thing.get()};
  }

 private:
  struct Slot {
    std::mutex loading;
    std::unique_ptr<const Thing> thing;
  };
  struct Slots {
    std::mutex mutex;  ///< Guards what follows.
    std::map<Name, std::weak_ptr<Slot>> held;
    std::shared_ptr<Slot> last;
  };

  std::shared_ptr<Slot> Find(const Name& name) const {
    const std::scoped_lock lock(slots_->mutex);
    std::erase_if(slots_->held, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<Slot>& known = slots_->held[name];
    std::shared_ptr<Slot> slot = known.lock();
    if (!slot) known = slot = std::make_shared<Slot>();
    if (keepsLast_) slots_->last = slot;
    return slot;
  }

  bool keepsLast_;
  PerProcess<Slots> slots_{[] { return std::make_shared<Slots>(); }};
};

}  // namespace sheaf

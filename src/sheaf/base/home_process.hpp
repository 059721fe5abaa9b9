#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace sheaf {

/// Remembers the process in which it was made. A forked child has a copy of the memory, but none of the threads, and
/// what it changes never reaches its parent.
class HomeProcess {
 public:
  /// Cheap enough for each entry.
  bool IsHere() const { return forks_ == forks.load(std::memory_order_relaxed); }

 private:
  static std::uint64_t CountForks();

  static std::atomic<std::uint64_t> forks;  ///< That lie between the first process and this one.
  std::uint64_t forks_ = CountForks();
};

/// As std::make_shared, but a forked child never destroys the object: that would wait for threads that it lacks,
/// and write or remove what is its parent's.
template <typename T, typename... Arguments>
std::shared_ptr<T> MakeAtHome(Arguments&&... arguments) {
  return {new T(std::forward<Arguments>(arguments)...), [home = HomeProcess()](T* object) {
            if (home.IsHere()) delete object;
          }};
}

}  // namespace sheaf

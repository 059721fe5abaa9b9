#pragma once

#include <atomic>
#include <cstddef>

namespace sheaf {

/// Counts the threads that read, so that they can share connections evenly. A thread that fetches for another takes
/// that one's number.
class ReaderNumber {
 public:
  static std::size_t Get() {
    static std::atomic<std::size_t> readers = 0;
    if (Own() == 0) Own() = ++readers;
    return Own();
  }
  static void Take(std::size_t number) { Own() = number; }

 private:
  static std::size_t& Own() {
    thread_local std::size_t number = 0;
    return number;
  }
};

}  // namespace sheaf

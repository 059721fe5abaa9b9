#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace sheaf {

/// Uninitialised memory, aligned for Direct I/O, that only grows: touching fresh memory costs more than filling it.
class Buffer {
 public:
  /// Room for `size` bytes. Earlier contents are lost if the buffer has to grow.
  std::span<char> Reserve(std::size_t size);
  std::size_t Capacity() const { return capacity_; }

 private:
  struct Release {
    void operator()(char* memory) const;
  };

  std::unique_ptr<char, Release> memory_;
  std::size_t capacity_ = 0;
};

/// Holds the pages of one cluster at stable addresses, and keeps its memory for the next.
class Arena {
 public:
  /// Room for up to `size` bytes. It is handed out again unless Keep follows.
  std::span<char> Reserve(std::size_t size);
  /// Keeps the first `size` bytes of the last reservation.
  void Keep(std::size_t size) { used_ += size; }
  void Clear() { current_ = used_ = 0; }

 private:
  std::vector<Buffer> blocks_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;  ///< Of the current block.
};

}  // namespace sheaf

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
  /// The first block is small, so that a small cluster stays small, and the others have `blockSize`.
  explicit Arena(std::size_t blockSize = std::size_t{16} << 20U) : blockSize_(blockSize) {}

  /// Room for up to `size` bytes. It is handed out again unless Keep follows.
  std::span<char> Reserve(std::size_t size);
  /// Keeps the first `size` bytes of the last reservation.
  void Keep(std::size_t size) { used_ += size; }
  void Clear() { TakeBack(Lend()); }

  /// As Clear, but what was kept stays valid in the blocks that are returned.
  std::vector<Buffer> Lend();
  void TakeBack(std::vector<Buffer> blocks);

 private:
  std::size_t blockSize_;
  std::vector<Buffer> blocks_;  ///< In use. The last is being filled.
  std::vector<Buffer> spare_;   ///< The last is taken first.
  std::size_t used_ = 0;        ///< Of the last block.
};

}  // namespace sheaf

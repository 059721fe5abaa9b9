#pragma once

#include <mutex>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/group.hpp"
#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

/// An offset that ranks share through a block of a file, under an fcntl lock. The block is always read and written
/// whole, so the file may be open for Direct I/O.
class LockedCounter {
 public:
  /// Collective. Stores `first`, then proves that each rank sees rank 0's lock. `file` must outlive the counter, and
  /// `block` be aligned to 4 KiB.
  LockedCounter(const Group& group, const Descriptor& file, Span block, std::uint64_t first);

  /// Thread-safe. Returns the value before.
  std::uint64_t Advance(std::uint64_t length);

 private:
  void Open(const Group& group);
  std::uint64_t Load();
  void Store(std::uint64_t value);

  Descriptor uncached_;  ///< The same file, open only where its page cache cannot be trusted.
  Group group_;
  const Descriptor* file_;  ///< The caller's, or `uncached_`.
  Span block_;
  std::mutex mutex_;  ///< The file lock does not exclude this process's threads. Also guards `buffer_`.
  Buffer buffer_;
  std::uint64_t highest_ = 0;  ///< That this rank has stored.
};

}  // namespace sheaf

#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

/// Checksums of what this process has written, to find out later whether it is still there. They cover the first and
/// last bytes of each extent, since cutting a file zeroes the end of every extent that it harms, and all the bytes of
/// the first writes. Only its own writes are sure to be visible to a process on every file system. Thread-safe.
class WrittenMarks {
 public:
  /// Up to `wholeBytes` are covered whole.
  explicit WrittenMarks(std::uint64_t wholeBytes) : wholeBytes_(static_cast<std::int64_t>(wholeBytes)) {}

  /// Only writes that start in such an extent count. They come in order, and nothing is written twice.
  void Watch(Span extent);
  void Note(std::uint64_t offset, std::span<const ByteView> pieces);

  /// Reads the marked bytes back, forgets all extents, and returns a range that differs. `file` is without Direct I/O.
  std::optional<Span> FindChange(const Descriptor& file);

 private:
  struct Mark {
    Span span;
    std::uint64_t checksum = 0;
  };
  struct Marked {
    std::uint64_t end = 0;
    std::vector<Mark> marks;
    bool isLastMoving = false;  ///< The last mark is of the latest write's end, and the next write's replaces it.
  };

  std::atomic<std::int64_t> wholeBytes_;
  std::mutex mutex_;  ///< Guards `extents_`.
  std::map<std::uint64_t, Marked> extents_;
};

}  // namespace sheaf

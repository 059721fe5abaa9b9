#pragma once

#include <deque>

#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

/// Has the disk start on one thread's buffered writes while they go on, so that the last sync finds little to do.
class WriteBack {
 public:
  /// With `releases`, what lies far behind is waited for and leaves the page cache. Its memory then serves the next
  /// writes, and a long output pushes nothing else out. Throws if writing it has failed.
  void Add(const Descriptor& file, Span written, bool releases);
  /// Starts on what Add has held back.
  void EndExtent(const Descriptor& file);

 private:
  void Start(const Descriptor& file, std::uint64_t length);

  Span waiting_;
  std::deque<Span> started_;
  std::uint64_t startedBytes_ = 0;
};

}  // namespace sheaf

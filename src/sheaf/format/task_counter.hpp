#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sheaf/format/record.hpp"
#include "sheaf/storage/descriptor.hpp"

namespace sheaf {

/// The second block of a shared file, which its tasks change under a lock. docs/format.md specifies the encoding.
struct TaskCounter {
  /// Each segment is twice as long as the one before, and the first is a block.
  struct Log {
    std::uint64_t used = 0;  ///< Counted through all segments.
    std::vector<std::uint64_t> segments;
  };
  /// With these, the counter fits a disk's sector, which is written whole or not at all.
  static constexpr std::size_t kMostSegments = 20;

  // These never change.
  Uuid file{};
  std::uint64_t block = 0;  ///< Its own length and offset.
  std::uint64_t alignment = 0;
  std::uint64_t largeAlignment = 0;  ///< For extents that are many times as long.
  std::uint64_t maxKeySize = 0;
  std::uint64_t identity = 0;  ///< A checksum, as is `firstHost`.
  std::uint64_t firstHost = 0;
  bool isUnion = false;

  std::uint64_t next = 0;  ///< Nothing from here on is reserved.
  bool isClosed = false;
  bool wasClosed = false;  ///< By an earlier commit, which may have lengthened keys.
  bool hasOtherHosts = false;
  bool isForOneHost = false;  ///< Somebody's locks may not reach other hosts.
  Log tasks;
  Log schemas;

  Span Place() const { return {.offset = block, .length = block}; }
  std::uint64_t FirstOffset() const { return RoundUp(2 * block, alignment); }
  Span Segment(const Log& log, std::size_t index) const {
    return {.offset = log.segments[index], .length = block << index};
  }
};

Bytes EncodeTaskCounter(const TaskCounter& counter);
/// Throws if it is damaged or of a later version.
TaskCounter DecodeTaskCounter(ByteView bytes);

/// Where the counter is, if this is a shared file. `file` is without Direct I/O.
std::optional<Span> FindTaskCounter(const Descriptor& file);
/// Throws, saying what to do, if it is one. Between tasks, nobody holds a lock that would show it to be in use.
void RequireNotShared(const Descriptor& partial);

}  // namespace sheaf

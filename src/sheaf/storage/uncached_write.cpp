#include "sheaf/storage/uncached_write.hpp"

#include <algorithm>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/storage/file_system.hpp"

namespace sheaf {
namespace {

/// A multiple of every disk's blocks and every machine's pages.
constexpr std::uint64_t kUncachedBlock = 64 * kKiB;
constexpr std::uint64_t kUncachedStep = 4 * kMiB;

bool HasDirectIo(const Descriptor& file) {
  try {
    file.SetDirectIo(true);
  } catch (const SystemError&) {
    return false;
  }
  file.SetDirectIo(false);
  return true;
}

}  // namespace

void WriteUncached(const Descriptor& file, std::uint64_t offset, std::span<const ByteView> pieces) {
  std::uint64_t end = offset;
  for (const ByteView piece : pieces) end += piece.size();
  if (end - offset < kMiB / 2 || !IsOnOwnDisk(file) || !HasDirectIo(file)) {
    file.WriteAt(offset, pieces);
    return;
  }
  thread_local Buffer aligned;
  const std::span<char> memory = aligned.Reserve(kUncachedStep);
  std::size_t used = 0;  // Of the first piece.
  const auto writeUpTo = [&](std::uint64_t stop, bool isDirect) {
    file.SetDirectIo(isDirect);
    while (offset < stop) {
      const std::size_t size = std::min(stop - offset, kUncachedStep);
      for (std::size_t filled = 0; filled < size;) {
        if (used == pieces.front().size()) {
          pieces = pieces.subspan(1);
          used = 0;
        }
        const std::size_t copied = pieces.front().copy(&memory[filled], size - filled, used);
        used += copied;
        filled += copied;
      }
      file.WriteAt(offset, ByteView(memory.data(), size));
      offset += size;
    }
  };
  writeUpTo(RoundUp(offset, kUncachedBlock), false);
  writeUpTo(end - (end % kUncachedBlock), true);
  writeUpTo(end, false);
}

}  // namespace sheaf

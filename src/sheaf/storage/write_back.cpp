#include "sheaf/storage/write_back.hpp"

#include <fcntl.h>

#include <cerrno>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

constexpr std::uint64_t kMostStarted = 64 * kMiB;

int SyncRange(const Descriptor& file, Span range, unsigned flags) {
  return sync_file_range(file.Get(), static_cast<off_t>(range.offset), static_cast<off_t>(range.length), flags);
}

}  // namespace

void WriteBack::Start(const Descriptor& file, std::uint64_t length) {
  const Span range = started_.emplace_back(Span{.offset = waiting_.offset, .length = length});
  startedBytes_ += length;
  waiting_ = {.offset = range.End(), .length = waiting_.length - length};
  SyncRange(file, range, SYNC_FILE_RANGE_WRITE);  // Only a hint. A failure is reported by the next wait or sync.
}

void WriteBack::Add(const Descriptor& file, Span written, bool releases) {
  if (written.offset != waiting_.End()) waiting_ = {.offset = written.offset, .length = 0};
  waiting_.length += written.length;
  // Not up to the very end: the next write would dirty the last page again, and then wait for it.
  if (waiting_.length >= 2 * kMiB) Start(file, waiting_.length - (waiting_.End() % kMiB));

  for (; startedBytes_ > kMostStarted; started_.pop_front()) {
    const Span oldest = started_.front();
    startedBytes_ -= oldest.length;
    if (!releases) continue;
    // Waiting takes over a write error, which no later sync would report.
    if (SyncRange(file, oldest, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER) !=
        0) {
      const int code = errno;
      if (code != ENOSYS && code != EINTR) throw SystemError(Format("cannot write '{}'", file.Path()), code);
    }
    posix_fadvise(file.Get(), static_cast<off_t>(oldest.offset), static_cast<off_t>(oldest.length),
                  POSIX_FADV_DONTNEED);
  }
}

void WriteBack::EndExtent(const Descriptor& file) {
  // Not for a short rest, whose last page a neighbour would dirty again.
  if (waiting_.length >= kMiB) Start(file, waiting_.length);
}

}  // namespace sheaf

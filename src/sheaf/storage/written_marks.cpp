#include "sheaf/storage/written_marks.hpp"

#include <fcntl.h>

#include <algorithm>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

/// Enough for a key's header and the start of its record.
constexpr std::size_t kMarkSize = 128;

/// The pieces that are not all zeros, with their offsets and without the zeros at their ends. Padding is nobody's data,
/// and the file's end or a shared counter may come to lie in it.
std::vector<std::pair<std::uint64_t, ByteView>> WithoutPadding(std::uint64_t offset, std::span<const ByteView> pieces) {
  std::vector<std::pair<std::uint64_t, ByteView>> filled;
  for (const ByteView piece : pieces) {
    const ByteView bytes = piece.substr(0, piece.find_last_not_of('\0') + 1);
    if (!bytes.empty()) filled.emplace_back(offset, bytes);
    offset += piece.size();
  }
  return filled;
}

}  // namespace

void WrittenMarks::Watch(Span extent) {
  const std::scoped_lock lock(mutex_);
  extents_[extent.offset].end = extent.End();
}

void WrittenMarks::Note(std::uint64_t offset, std::span<const ByteView> pieces) {
  const auto filled = WithoutPadding(offset, pieces);
  if (filled.empty()) return;
  const auto markOf = [](std::uint64_t at, ByteView bytes) {
    return Mark{.span = {.offset = at, .length = bytes.size()}, .checksum = Checksum(bytes)};
  };
  const auto [lastAt, last] = filled.back();
  const bool isWhole = (wholeBytes_ -= static_cast<std::int64_t>(lastAt + last.size() - offset)) >= 0;
  std::vector<Mark> marks;
  if (isWhole) {
    for (const auto& [at, bytes] : filled) marks.push_back(markOf(at, bytes));
  } else {
    const std::size_t skipped = last.size() - std::min(last.size(), kMarkSize);
    marks.push_back(markOf(lastAt + skipped, last.substr(skipped)));
  }

  const std::scoped_lock lock(mutex_);
  const auto next = extents_.upper_bound(offset);
  if (next == extents_.begin()) return;
  Marked& extent = std::prev(next)->second;
  if (offset >= extent.end) return;
  if (!isWhole && extent.marks.empty()) {
    for (const auto& [at, bytes] : filled) {
      if (at < offset + kMarkSize) extent.marks.push_back(markOf(at, bytes.substr(0, offset + kMarkSize - at)));
    }
  }
  if (std::exchange(extent.isLastMoving, !isWhole)) extent.marks.pop_back();
  extent.marks.insert(extent.marks.end(), marks.begin(), marks.end());
}

std::optional<Span> WrittenMarks::FindChange(const Descriptor& file) {
  // Marks that lie close together are read as one.
  struct Reading {
    Span span;
    std::vector<Mark> marks;
  };
  std::vector<Reading> readings;
  const std::scoped_lock lock(mutex_);
  for (const auto& [offset, extent] : std::exchange(extents_, {})) {
    for (const Mark& mark : extent.marks) {
      if (readings.empty() || mark.span.offset > readings.back().span.End() + (8 * kKiB) ||
          readings.back().span.length > kMiB) {
        readings.push_back({.span = mark.span, .marks = {}});
      }
      Span& span = readings.back().span;
      span.length = std::max(span.End(), mark.span.End()) - span.offset;
      readings.back().marks.push_back(mark);
    }
  }

  // Many reads are in flight at a time, and none brings more than it needs.
  constexpr std::size_t kAhead = 256;
  posix_fadvise(file.Get(), 0, 0, POSIX_FADV_RANDOM);
  Bytes bytes;
  for (std::size_t i = 0, asked = 0; i < readings.size(); ++i) {
    for (; asked < std::min(readings.size(), i + kAhead); ++asked) {
      const Span span = readings[asked].span;
      posix_fadvise(file.Get(), static_cast<off_t>(span.offset), static_cast<off_t>(span.length), POSIX_FADV_WILLNEED);
    }
    const Reading& reading = readings[i];
    bytes.assign(reading.span.length, '\0');
    if (file.ReadAt(reading.span.offset, bytes) < bytes.size()) return reading.span;
    for (const auto& [span, checksum] : reading.marks) {
      if (Checksum(ByteView(bytes).substr(span.offset - reading.span.offset, span.length)) != checksum) return span;
    }
  }
  return std::nullopt;
}

}  // namespace sheaf

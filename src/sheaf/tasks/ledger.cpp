#include "sheaf/tasks/ledger.hpp"

#include <sys/utsname.h>

#include <algorithm>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/clock.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/storage/claim.hpp"
#include "sheaf/storage/file_system.hpp"

namespace sheaf {
namespace {

/// A segment's first cell is left for the header of its key.
constexpr std::uint64_t kCell = 64;
constexpr std::uint64_t kFewestLargeSteps = 32;

Span LockOf(std::uint64_t number) { return {.offset = (std::uint64_t{1} << 61U) + (number >> 4U), .length = 1}; }

std::uint64_t SegmentStart(const TaskCounter& counter, std::size_t index) {
  return (counter.block << index) - counter.block;
}

std::uint64_t EntryChecksum(const TaskCounter& counter, std::uint64_t offset, ByteView entry) {
  return Checksum(Encoder().Raw({counter.file.data(), counter.file.size()}).U64(offset).Raw(entry).View());
}

std::uint64_t TakeSpace(TaskCounter& counter, std::uint64_t length) {
  const bool isLarge = length >= kFewestLargeSteps * counter.largeAlignment;
  const std::uint64_t step = isLarge ? counter.largeAlignment : counter.alignment;
  const std::uint64_t offset = RoundUp(counter.next, step);
  counter.next = RoundUp(offset + length, step);
  return offset;
}

}  // namespace

Ledger::Ledger(Descriptor file, Span place) : file_(std::move(file)), place_(place) {
  // A reservation must not be lost with a client's cache while that client lives on, and FUSE caches too long.
  if (IsOnOwnDisk(file_)) return;
  try {
    file_.SetDirectIo(true);
  } catch (const SystemError& error) {
    if (error.GetCode() != EINVAL) throw;
  }
}

std::span<char> Ledger::ReadBlocks(Span blocks) {
  const std::span<char> bytes = buffer_.Reserve(blocks.length);
  std::ranges::fill(bytes.subspan(file_.ReadAt(blocks.offset, bytes)), '\0');
  return bytes;
}

TaskCounter Ledger::Load() {
  const std::span<char> bytes = ReadBlocks(place_);
  try {
    return DecodeTaskCounter({bytes.data(), bytes.size()});
  } catch (const Error& error) {
    throw Error(Format("cannot use '{}': {}", file_.Path(), error.what()));
  }
}

TaskCounter Ledger::Peek() {
  constexpr int kMostLooks = 5;
  const std::scoped_lock lock(mutex_);
  for (int look = 1; look < kMostLooks; ++look) {
    try {
      return Load();
    } catch (const Error&) {
      std::this_thread::sleep_for(std::chrono::milliseconds(look));  // It may have been half written.
    }
  }
  return Load();
}

void Ledger::Change(const std::function<void(TaskCounter&)>& step) {
  const std::scoped_lock lock(mutex_);
  file_.Lock(place_);
  try {
    TaskCounter counter = Load();
    if (counter.next < highest_) throw Error(Format("the counter of '{}' has gone back", file_.Path()));
    step(counter);
    const std::span<char> bytes = buffer_.Reserve(place_.length);
    std::ranges::fill(std::ranges::copy(EncodeTaskCounter(counter), bytes.begin()).out, bytes.end(), '\0');
    file_.WriteAt(place_.offset, {bytes.data(), bytes.size()});
    highest_ = counter.next;
  } catch (...) {
    file_.Unlock(place_);
    throw;
  }
  file_.Unlock(place_);
}

void Ledger::ChangeOpen(const std::function<void(TaskCounter&)>& step) {
  Change([&](TaskCounter& counter) {
    if (counter.isClosed) throw Error(Format("'{}' was committed while this task ran", file_.Path()));
    step(counter);
  });
}

std::uint64_t Ledger::Reserve(std::uint64_t length) {
  std::uint64_t offset = 0;
  ChangeOpen([&](TaskCounter& counter) { offset = TakeSpace(counter, length); });
  return offset;
}

void Ledger::Append(TaskCounter& counter, Log& log, ByteView entry) {
  const std::uint64_t size = RoundUp(2 + entry.size() + kChecksumSize, kCell);
  const bool isNew = log.used + size > SegmentStart(counter, log.segments.size());
  if (isNew) {
    if (log.segments.size() == TaskCounter::kMostSegments) throw Error(Format("'{}' has too many tasks", file_.Path()));
    log.used = SegmentStart(counter, log.segments.size()) + kCell;
    log.segments.push_back(RoundUp(counter.next, counter.block));
    counter.next = RoundUp(counter.Segment(log, log.segments.size() - 1).End(), counter.alignment);
  }
  const std::uint64_t offset = log.segments.back() + log.used - SegmentStart(counter, log.segments.size() - 1);
  const std::uint64_t start = offset / counter.block * counter.block;
  const std::span<char> blocks = ReadBlocks({.offset = start, .length = RoundUp(offset + size, counter.block) - start});
  const Bytes framed = Encoder().U16(entry.size()).Raw(entry).U64(EntryChecksum(counter, offset, entry)).Take();
  std::ranges::fill(std::ranges::copy(framed, blocks.subspan(offset - start).begin()).out, blocks.end(), '\0');
  file_.WriteAt(start, {blocks.data(), blocks.size()});
  log.used += size;
}

std::vector<Bytes> Ledger::Read(const TaskCounter& counter, const Log& log, std::uint64_t from) {
  const std::scoped_lock lock(mutex_);
  std::vector<Bytes> entries;
  for (std::size_t index = 0; index < log.segments.size(); ++index) {
    const std::uint64_t start = SegmentStart(counter, index);
    const std::uint64_t first = std::max(from, start) - start;
    const std::uint64_t last = std::min(log.used, SegmentStart(counter, index + 1)) - start;
    if (first >= last) continue;
    const std::uint64_t skipped = first / counter.block * counter.block;
    const std::uint64_t offset = log.segments[index] + skipped;
    const ByteView bytes(ReadBlocks({.offset = offset, .length = RoundUp(last, counter.block) - skipped}).data(),
                         last - skipped);
    for (std::uint64_t at = RoundUp(first - skipped, kCell); at < bytes.size(); at += kCell) {
      Decoder in(bytes.substr(at));
      const std::size_t size = in.U16();
      if (size == 0 || at + 2 + size + kChecksumSize > bytes.size()) continue;
      const ByteView entry = in.Raw(size);
      if (in.U64() != EntryChecksum(counter, offset + at, entry)) continue;
      entries.emplace_back(entry);
      at += RoundUp(2 + size + kChecksumSize, kCell) - kCell;
    }
  }
  return entries;
}

void Ledger::Hold(std::uint64_t number) const { file_.TryLockShared(LockOf(number)); }

bool Ledger::IsHeldByOthers(std::uint64_t number) const { return file_.IsLockedByOthers(LockOf(number)); }

std::uint64_t Ledger::ThisHost() {
  utsname node{};
  uname(&node);
  return Checksum(node.nodename);
}

void Ledger::AdmitHost(TaskCounter& counter) const {
  const std::string doubt = DoubtAboutLocks(file_);
  counter.hasOtherHosts |= ThisHost() != counter.firstHost;
  counter.isForOneHost |= !doubt.empty();
  if (!counter.hasOtherHosts || !counter.isForOneHost) return;
  throw Error(Format("'{}' cannot be shared with another host, as {}; run its tasks and its commit on one host",
                     file_.Path(), doubt.empty() ? "the locks of the first may not reach this one" : doubt));
}

}  // namespace sheaf

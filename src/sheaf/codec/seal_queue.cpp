#include "sheaf/codec/seal_queue.hpp"

#include <system_error>
#include <utility>

namespace sheaf {

SealQueue::SealQueue(const SealSettings& settings, std::size_t threads, Deliver deliver)
    : planes_(settings.planes), deliver_(std::move(deliver)), slots_(2 * threads) {
  for (std::size_t i = 0; i < threads; ++i) compressors_.emplace_back(settings.compression, settings.isAdaptive);
  try {
    for (PageCompressor& compressor : std::span(compressors_).subspan(1)) {
      threads_.emplace_back([this, &compressor](const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (hasWork_.wait(lock, stop, [&] { return taken_ < ended_; })) Work(lock, compressor);
      });
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the writer does their share.
  }
}

void SealQueue::Work(std::unique_lock<std::mutex>& lock, PageCompressor& compressor) {
  Slot& slot = SlotOf(taken_++);
  const std::size_t planes = planes_[slot.columns.front()];
  lock.unlock();
  try {
    const std::span<char> to = slot.output.Reserve(slot.packed.size());
    slot.stored = {to.data(), compressor.Compress({slot.packed.data(), slot.packed.size()}, planes, to)};
  } catch (...) {
    slot.error = std::current_exception();
  }
  lock.lock();
  slot.isDone = true;
  hasResult_.notify_one();
}

void SealQueue::DeliverUntil(std::uint64_t page) {
  while (delivered_ < page) {
    Slot& slot = SlotOf(delivered_);
    for (std::unique_lock lock(mutex_); !std::exchange(slot.isDone, false);) {
      if (taken_ < ended_) {
        Work(lock, compressors_.front());
      } else {
        hasResult_.wait(lock);
      }
    }
    ++delivered_;
    if (slot.error) std::rethrow_exception(std::exchange(slot.error, {}));
    deliver_(slot);
  }
}

std::span<char> SealQueue::BeginPage(std::size_t packedSize) {
  if (ended_ - delivered_ == slots_.size()) DeliverUntil(delivered_ + 1);
  Slot& slot = SlotOf(ended_);
  return slot.packed = slot.input.Reserve(packedSize);
}

void SealQueue::EndPage(std::uint32_t column, std::uint32_t elements) {
  const std::scoped_lock lock(mutex_);
  SlotOf(ended_).columns = {column};
  SlotOf(ended_++).elements = elements;
  hasWork_.notify_one();
}

bool SealQueue::RepeatPage(std::uint32_t column) {
  const std::scoped_lock lock(mutex_);
  if (delivered_ < ended_) SlotOf(ended_ - 1).columns.push_back(column);
  return delivered_ < ended_;
}

}  // namespace sheaf

#include "sheaf/cache/fill_queue.hpp"

#include <sched.h>

#include <algorithm>

#include "sheaf/cache/cache_record.hpp"

namespace sheaf {
namespace {

constexpr std::size_t kBatches = 8;
constexpr std::chrono::milliseconds kPatience{500};

}  // namespace

FillQueue::FillQueue(std::size_t threads, std::uint64_t batchSize) : batchSize_(batchSize), batches_(kBatches) {
  while (threads_.size() < threads) threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
}

FillQueue::~FillQueue() { Drain(nullptr); }

bool FillQueue::HasRoom(const Batch& batch) const {
  return batch.size < batchSize_ && batch.ranges.size() < kMostCacheRecordRanges;
}

FillQueue::Batch& FillQueue::Claim(const Sink& sink) {
  std::unique_lock lock(mutex_);
  while (true) {
    auto batch = std::ranges::find_if(
        batches_, [&](const Batch& one) { return one.state == State::kWaiting && one.sink == &sink && HasRoom(one); });
    if (batch == batches_.end()) {
      // The one that was used last, so that memory is touched only as far as it is needed.
      for (auto one = batches_.begin(); one != batches_.end(); ++one) {
        if (one->state == State::kIdle) batch = one;
      }
    }
    if (batch != batches_.end()) {
      if (batch->state == State::kIdle) batch->due = Clock::now() + kPatience;
      batch->state = State::kFilling;
      batch->sink = &sink;
      batches_.splice(batches_.end(), batches_, batch);
      return *batch;
    }
    for (Batch& one : batches_) one.due = {};
    changed_.notify_all();
    changed_.wait(lock);
  }
}

void FillQueue::Add(const Sink& sink, std::span<const ReadPart> parts) {
  for (std::size_t done = 0; !parts.empty();) {
    Batch& batch = Claim(sink);
    const auto release = [&] {
      const std::scoped_lock lock(mutex_);
      batch.state = batch.size > 0 ? State::kWaiting : State::kIdle;
      if (batch.size >= std::min(batchSize_, kMiB) || !HasRoom(batch)) batch.due = {};
      changed_.notify_all();
    };
    try {
      const std::span<char> memory = batch.memory.Reserve(batchSize_);
      while (!parts.empty() && HasRoom(batch)) {
        const ReadPart& part = parts.front();
        const Span range{.offset = part.offset + done,
                         .length = std::min(part.to.size() - done, batchSize_ - batch.size)};
        // Metadata is read again before its first copy has reached the cache.
        if (parts.size() > 1 || std::ranges::count(batch.ranges, range) == 0) {
          batch.ranges.push_back(range);
          std::ranges::copy(part.to.subspan(done, range.length), &memory[batch.size]);
          batch.size += range.length;
        }
        done += range.length;
        if (done < part.to.size()) continue;
        parts = parts.subspan(1);
        done = 0;
      }
    } catch (const std::exception&) {
      release();
      throw;
    }
    release();
  }
}

void FillQueue::Drain(const Sink* sink) {
  std::unique_lock lock(mutex_);
  while (true) {
    bool isBusy = false;
    for (Batch& batch : batches_) {
      if (batch.state == State::kIdle || (sink != nullptr && batch.sink != sink)) continue;
      isBusy = true;
      if (std::exchange(batch.due, {}) != Clock::time_point()) changed_.notify_all();
    }
    if (!isBusy) return;
    changed_.wait(lock);
  }
}

void FillQueue::Work(const std::stop_token& stop) {
  // Or a reader that wakes this thread gives up its core to it, although another may be idle.
  const sched_param priority{};
  sched_setscheduler(0, SCHED_BATCH, &priority);
  std::unique_lock lock(mutex_);
  const auto earliest = [&] {
    Batch* found = nullptr;
    for (Batch& batch : batches_) {
      if (batch.state == State::kWaiting && (found == nullptr || batch.due < found->due)) found = &batch;
    }
    return found;
  };
  const auto isDue = [&] { return earliest() != nullptr && earliest()->due <= Clock::now(); };
  while (changed_.wait(lock, stop, [&] { return earliest() != nullptr; })) {
    if (const Clock::time_point due = earliest()->due; !changed_.wait_until(lock, stop, due, isDue)) continue;
    Batch& batch = *earliest();
    batch.state = State::kStoring;
    lock.unlock();
    (*batch.sink)(batch.ranges, {batch.memory.Reserve(batchSize_).data(), batch.size});
    batch.ranges.clear();
    batch.size = 0;
    lock.lock();
    batch.state = State::kIdle;
    changed_.notify_all();
  }
}

}  // namespace sheaf

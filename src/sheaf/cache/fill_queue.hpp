#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/byte_source.hpp"

namespace sheaf {

/// Copies what was read into batches, and has threads of its own store them. Its memory is bounded: when the cache
/// is slower than the origin, readers wait. Thread-safe.
class FillQueue {
 public:
  /// Stores the joined bytes of ranges of one source. It does not throw.
  using Sink = std::function<void(std::span<const Span> ranges, ByteView data)>;

  FillQueue(std::size_t threads, std::uint64_t batchSize);
  FillQueue(const FillQueue&) = delete;
  FillQueue& operator=(const FillQueue&) = delete;
  ~FillQueue();

  /// `sink` must live until Drain has returned for it.
  void Add(const Sink& sink, std::span<const ReadPart> parts);
  /// Waits until all that was added for `sink`, or for any if it is null, is stored.
  void Drain(const Sink* sink);

 private:
  using Clock = std::chrono::steady_clock;
  enum class State : std::uint8_t { kIdle, kFilling, kWaiting, kStoring };

  struct Batch {
    State state = State::kIdle;
    const Sink* sink = nullptr;
    Clock::time_point due;  ///< A small batch waits a little for more, so that metadata does not make many records.
    std::vector<Span> ranges;
    Buffer memory;
    std::uint64_t size = 0;
  };

  bool HasRoom(const Batch& batch) const;
  /// A batch for this thread to fill, at the end of the order.
  Batch& Claim(const Sink& sink);
  void Work(const std::stop_token& stop);

  std::uint64_t batchSize_;
  std::mutex mutex_;  ///< Guards the list, and each batch's state, sink and due time.
  std::condition_variable_any changed_;
  std::list<Batch> batches_;
  std::vector<std::jthread> threads_;
};

}  // namespace sheaf

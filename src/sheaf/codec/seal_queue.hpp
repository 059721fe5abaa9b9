#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "sheaf/codec/cluster_sealer.hpp"

namespace sheaf {

/// Compresses one writer's pages on several threads, and hands them back in their order, so that the bytes are those
/// of one thread. The writer works along when it is ahead. All calls are the writer's.
class SealQueue {
 public:
  struct Job {
    std::vector<std::uint32_t> columns;  ///< That get this page.
    std::uint32_t elements = 0;
    std::span<char> packed;
    ByteView stored;
  };
  using Deliver = std::function<void(const Job&)>;

  /// `threads` counts the writer's. It makes do with those that can be started.
  SealQueue(const SealSettings& settings, std::size_t threads, Deliver deliver);

  /// As in PageReceiver.
  std::span<char> BeginPage(std::size_t packedSize);
  void EndPage(std::uint32_t column, std::uint32_t elements);
  /// False if that page has been delivered.
  bool RepeatPage(std::uint32_t column);
  /// Delivers all pages.
  void Finish() { DeliverUntil(ended_); }

 private:
  struct Slot : Job {
    Buffer input;
    Buffer output;
    bool isDone = false;
    std::exception_ptr error;
  };

  Slot& SlotOf(std::uint64_t page) { return slots_[page % slots_.size()]; }
  /// Lets go of the lock while it compresses the next page.
  void Work(std::unique_lock<std::mutex>& lock, PageCompressor& compressor);
  void DeliverUntil(std::uint64_t page);

  std::vector<std::uint8_t> planes_;
  Deliver deliver_;
  std::vector<PageCompressor> compressors_;  ///< By thread; the writer's is first.
  std::vector<Slot> slots_;
  std::uint64_t delivered_ = 0;
  std::mutex mutex_;  ///< Guards the two counts, and each slot's `isDone`.
  std::uint64_t taken_ = 0;
  std::uint64_t ended_ = 0;
  std::condition_variable_any hasWork_;
  std::condition_variable hasResult_;
  std::vector<std::jthread> threads_;  ///< Last, as they use the above.
};

}  // namespace sheaf

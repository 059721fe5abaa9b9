#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

namespace sheaf {

/// Failures of these calls are remembered by the session.
class OpenWriter {
 public:
  virtual ~OpenWriter() = default;
  /// Writes the last cluster.
  virtual void Close() noexcept = 0;
  /// From any thread: writes the open cluster now if that is safe, and else has the writer's own thread write and
  /// sync it at its next entry.
  virtual void FlushSoon() noexcept = 0;
};

/// The writers of one rank that still exist. Thread-safe.
class OpenWriters {
 public:
  void Add(const std::shared_ptr<OpenWriter>& writer) {
    const std::scoped_lock lock(mutex_);
    if (writers_.size() >= 2 * living_) {  // Only now and then, so that many writers take linear time.
      std::erase_if(writers_, [](const auto& other) { return other.expired(); });
      living_ = writers_.size() + 1;
    }
    writers_.push_back(writer);
  }

  void ForEach(void (OpenWriter::*call)()) {
    std::unique_lock lock(mutex_);
    const auto writers = writers_;
    lock.unlock();
    for (const auto& known : writers) {
      if (const auto writer = known.lock()) (*writer.*call)();
    }
  }

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<OpenWriter>> writers_;
  std::size_t living_ = 1;  ///< When they were last counted.
};

}  // namespace sheaf

#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "sheaf/base/buffer.hpp"
#include "sheaf/format/task_counter.hpp"

namespace sheaf {

/// The part of a shared file in which its tasks meet: the counter, and the two logs that it points to. Thread-safe.
///
/// A log's entries have checksums and start in cells of their own, so one that a crash loses takes no other with it.
class Ledger {
 public:
  using Log = TaskCounter::Log;

  /// `file` is open to write if anything is to be changed, and `place` is from FindTaskCounter.
  Ledger(Descriptor file, Span place);

  /// It holds the locks of whoever has this ledger.
  const Descriptor& File() const { return file_; }

  /// Takes no lock.
  TaskCounter Peek();
  /// Stores what `step` makes of the counter, unless it throws. Nobody else changes it meanwhile.
  void Change(const std::function<void(TaskCounter&)>& step);
  /// The same for a task, which may change nothing once a commit has closed the counter.
  void ChangeOpen(const std::function<void(TaskCounter&)>& step);
  std::uint64_t Reserve(std::uint64_t length);

  /// Inside Change. `log` is one of the counter's.
  void Append(TaskCounter& counter, Log& log, ByteView entry);
  /// The entries from the position `from` on.
  std::vector<Bytes> Read(const TaskCounter& counter, const Log& log, std::uint64_t from = 0);

  /// A lock that shows others that something with this number is in use. It ends with the other locks of File.
  void Hold(std::uint64_t number) const;
  bool IsHeldByOthers(std::uint64_t number) const;

  /// Inside Change. Notes this host, or throws if its locks and those of the others may not meet.
  void AdmitHost(TaskCounter& counter) const;
  static std::uint64_t ThisHost();

 private:
  /// Whole blocks, with zeros past the end of the file. Valid until the next call.
  std::span<char> ReadBlocks(Span blocks);
  TaskCounter Load();

  Descriptor file_;
  Span place_;
  std::recursive_mutex mutex_;  ///< The file lock does not exclude this process's threads. Also guards `buffer_`.
  Buffer buffer_;
  std::uint64_t highest_ = 0;  ///< Of the offsets that this process has seen reserved.
};

}  // namespace sheaf

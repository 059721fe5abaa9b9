#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

#include "sheaf/base/clock.hpp"
#include "sheaf/base/home_process.hpp"
#include "sheaf/format/catalog.hpp"
#include "sheaf/rootio/filler.hpp"
#include "sheaf/summary.hpp"
#include "sheaf/write/object_pile.hpp"
#include "sheaf/write/opening.hpp"

namespace sheaf {

/// A dataset that all ranks have agreed on, and whose schema is in the file.
struct Declaration {
  std::string name;
  Record identity;                   ///< The fields that each of this rank's records of the dataset starts from.
  Bytes header;                      ///< This rank's.
  std::vector<std::uint8_t> planes;  ///< For each physical column.
  std::vector<std::string> description;
};

class OpenWriter {
 public:
  virtual ~OpenWriter() = default;
  /// Writes the last cluster. Failures are remembered by the session.
  virtual void Close() noexcept = 0;
};

/// One rank's side of a file from open to commit. File, its datasets and its writers share it.
class Session {
 public:
  /// Collective. Takes over `group`, and frees it in Commit or Abort.
  Session(const Group& group, const std::string& path, const WriteOptions& options);

  // These are collective. A rank that commits or aborts while others declare fails the file instead of hanging.
  /// Before any other.
  void Start();
  Declaration Declare(const std::string& name, const std::function<Schema()>& makeSchema);
  Summary Commit();
  std::optional<std::string> Abort(const std::string& cause);

  /// For File's destructor.
  void Abandon() noexcept;

  // These are thread-safe.
  bool IsAtHome() const { return home_.IsHere(); }
  /// Throws UsageError in a forked child. Call it before anything that takes a lock, which may have been held at the
  /// fork.
  void RequireHome() const {
    if (!IsAtHome()) [[unlikely]]
      ThrowForked();
  }
  void Register(const std::shared_ptr<OpenWriter>& writer);
  /// Remembers a failure instead of throwing, and drops the extent once there is one.
  void Place(Extent& extent, Lane& lane);
  void AddObject(const std::string& name, const void* object, const TClass& type, Combine combine);
  /// While a dataset waits for an event loop, Commit fails.
  void SetAwaited(const std::string& dataset, bool isAwaited);
  void NoteWriterTimes(double sealSeconds, const Lane& lane);
  Failure& GetFailure() { return failure_; }
  const WriteOptions& GetOptions() const { return file_.options; }
  const Layout& GetLayout() const { return file_.layout; }
  const Geometry& GetGeometry() const { return file_.geometry; }
  rootio::FillSettings GetFillSettings() const;

 private:
  void RequireOpen() const;
  [[noreturn]] void ThrowForked() const;
  Declaration DeclareTogether(const std::string& name, const std::function<Schema()>& makeSchema);
  void NoteTime(const std::string& phase, double seconds);
  /// Closes this rank's writers, and syncs what they wrote.
  void Drain();
  /// The first collective step of each call above. Returns whether the ranks are in different calls.
  bool Meet(bool isEnding);
  /// Stops placement on all ranks, then publishes, or throws on all ranks.
  Summary End();
  Summary PublishTogether(const std::vector<Record>& records);
  Summary PublishOnRoot(Catalog& catalog, ObjectPile& objects);

  HomeProcess home_;
  Stopwatch sinceStart_;
  Group group_;
  Failure failure_;
  Opening file_;

  std::shared_mutex placing_;  ///< Held shared inside Place, and exclusively to set `isClosed_`.
  std::atomic<bool> isClosed_ = false;
  std::atomic<std::uint64_t> placedClusters_ = 0;
  std::optional<std::string> unfinishedPath_;

  std::mutex mutex_;  ///< Guards the six members below.
  Names names_;
  std::uint32_t datasets_ = 0;
  ObjectPile objects_;
  std::set<std::string> awaited_;
  std::vector<std::weak_ptr<OpenWriter>> writers_;
  std::map<std::string, double> phases_;

  std::jthread syncer_;  ///< Last, so that it stops before anything it uses is destroyed.
};

/// The error's message, and that the unfinished file can be recovered.
std::string WithRecoveryAdvice(const std::exception& error, const std::string& unfinishedPath);

}  // namespace sheaf

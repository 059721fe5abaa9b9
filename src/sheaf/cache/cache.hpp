#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "sheaf/cache/fill_queue.hpp"
#include "sheaf/cache/size_limit.hpp"
#include "sheaf/cache/source_index.hpp"

namespace sheaf {

struct CacheSettings {
  std::string place;  ///< A store's URL, or a folder.
  std::string kind;
  std::optional<std::uint64_t> limit;
  bool isShared = false;
  bool keepsQueues = true;
  Patience patience;
  Warn warn;
};

/// A page or journal cache, as one process uses it. Whatever goes wrong with it is warned of once, and never fails a
/// read. Thread-safe.
class Cache : public std::enable_shared_from_this<Cache> {
 public:
  /// The cache's side of one open source.
  class Entry {
   public:
    Entry(std::shared_ptr<Cache> cache, std::string folder, std::unique_ptr<Shelf> shelf);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    /// Waits until what was added is stored.
    ~Entry();

    SourceIndex::Served Serve(std::span<const ReadPart> parts);
    /// Copies the parts, which were read from the origin, and stores them in the background.
    void Add(std::span<const ReadPart> parts);

   private:
    void Store(std::span<const Span> ranges, ByteView data);

    std::shared_ptr<Cache> cache_;
    std::string folder_;
    SourceIndex index_;
    FillQueue::Sink sink_;
  };

  explicit Cache(CacheSettings settings);

  /// Null if the cache does not work.
  std::unique_ptr<Entry> Open(const std::string& identity, const std::string& sourceName);
  /// Waits until all that was added is stored, and brings the cache within its limit.
  void Finish();
  void WarnOnce(const std::string& text);

 private:
  /// Runs `step` unless `works` is false, and makes it false if `step` throws. Returns `works`.
  bool Try(std::atomic<bool>& works, const std::function<void()>& step);

  CacheSettings settings_;
  std::string url_;
  Sharing sharing_;
  std::string folder_;  ///< In the store.
  std::atomic<bool> isReadable_ = true;
  std::atomic<bool> isWritable_ = true;
  std::atomic<bool> hasWarned_ = false;
  std::unique_ptr<Store> store_;
  Pool<Queue> queues_;
  std::optional<SizeLimit> limit_;
  std::optional<FillQueue> fills_;  ///< Last, so that its threads end first.
};

}  // namespace sheaf

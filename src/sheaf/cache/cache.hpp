#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "sheaf/cache/fill_queue.hpp"
#include "sheaf/cache/links.hpp"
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
    /// `noteBytes` is what the source takes beside its records.
    Entry(std::shared_ptr<Cache> cache, std::string folder, std::unique_ptr<Shelf> shelf, std::uint64_t noteBytes);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    /// Waits until what was added is stored.
    ~Entry();

    SourceIndex::Served Serve(std::span<const ReadPart> parts);
    /// Copies the parts, which were read from the origin, and stores them in the background.
    void Add(std::span<const ReadPart> parts);
    /// Waits until what was added is stored.
    void Settle() { cache_->fills_->Drain(&sink_); }
    /// Takes bytes out of the cache that have its checksums and are wrong nevertheless.
    void Drop(Span span);

    std::string Title() const { return cache_->Title(); }
    void Warn(const std::string& text) const { cache_->settings_.warn(text); }

   private:
    void Store(std::span<const Span> ranges, ByteView data);
    void Put(ByteView header, ByteView data);
    /// Replaces a record by one without `span`.
    void CutOut(const CacheRecord& record, Span span);

    std::shared_ptr<Cache> cache_;
    std::string folder_;
    std::atomic<std::uint64_t> uncounted_;
    std::mutex dropping_;
    SourceIndex index_;
    FillQueue::Sink sink_;
  };

  explicit Cache(CacheSettings settings);

  /// Null if the cache does not work. A version that the origin `hasGiven` becomes the last of its address.
  std::unique_ptr<Entry> Open(const SourceAddress& address, const CachedVersion& version, bool hasGiven);
  /// Throws, naming the address, if there is none.
  CachedVersion FindLast(const SourceAddress& address);
  /// Of the sources, without secrets.
  std::vector<std::string> ListNames();
  /// For messages.
  std::string Title() const;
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

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "sheaf/cache/shelf.hpp"

namespace sheaf {

/// Knows which ranges of one source a cache holds, and reads them. Thread-safe.
class SourceIndex {
 public:
  explicit SourceIndex(std::unique_ptr<Shelf> shelf) : shelf_(std::move(shelf)) {}

  struct Served {
    std::vector<ReadPart> hits;    ///< Filled, with bytes whose checksums are right.
    std::vector<ReadPart> misses;  ///< The rest.
  };
  Served Serve(std::span<const ReadPart> parts);
  void Add(ByteView header, ByteView data);
  /// The records that hold some of the part, also those that later ones hide.
  std::vector<std::shared_ptr<const CacheRecord>> RecordsAt(const ReadPart& part);
  /// Serves nothing of the record from now on, and has the shelf discard it.
  void Forget(const CacheRecord& record);
  /// Serves nothing of `span` until it is added again.
  void Hide(Span span);

 private:
  /// A stretch of the source that lies in one range of one record.
  struct Stretch {
    std::uint64_t end = 0;
    std::shared_ptr<const CacheRecord> record;
    const CacheRecord::Range* range = nullptr;
  };
  class Hit;

  /// A later record hides earlier ones, so that what was fetched again is used instead of what was damaged.
  void Insert(CacheRecord record);
  /// Makes `offset` the start of a stretch if it lies inside one.
  void SplitAt(std::uint64_t offset);
  void Erase(Span span);
  std::vector<Hit> Find(std::span<const ReadPart> parts, std::vector<ReadPart>& misses);

  std::unique_ptr<Shelf> shelf_;
  std::mutex mutex_;  ///< Guards what follows, and calls of Discover.
  std::vector<std::shared_ptr<const CacheRecord>> records_;
  std::map<std::uint64_t, Stretch> stretches_;
};

}  // namespace sheaf

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/base/pool.hpp"
#include "sheaf/cache/cache_record.hpp"
#include "sheaf/objstore/store.hpp"

namespace sheaf {

/// Where a cache keeps the records of one source. Thread-safe, except that calls of Discover take turns.
class Shelf {
 public:
  Shelf() = default;
  Shelf(const Shelf&) = delete;
  Shelf& operator=(const Shelf&) = delete;
  virtual ~Shelf() = default;

  /// The records that may hold some of these parts and that no earlier call returned, oldest first.
  virtual std::vector<CacheRecord> Discover(std::span<const ReadPart> parts) = 0;
  /// Each names its record's blob, and its offsets are positions.
  virtual void Read(std::span<Get> gets) = 0;
  /// Returns the record, unless Discover will. Returns nothing too if the record finds no room.
  virtual std::optional<CacheRecord> Add(ByteView header, ByteView data) = 0;
  /// Called for a record that is damaged.
  virtual void Discard(const CacheRecord& /*record*/) {}
};

struct ShelfPlace {
  std::string folder;  ///< The source's, in the store. It ends in '/'.
  Store* store = nullptr;
  Pool<Queue>* queues = nullptr;
  std::string path;  ///< Of the store, if it is a folder.
  Sharing sharing = Sharing::kNobody;
  std::optional<std::uint64_t> limit;
};

// One file each. A new kind of cache also takes a row in cache.cpp.
std::unique_ptr<Shelf> OpenPageShelf(ShelfPlace place);
std::unique_ptr<Shelf> OpenJournalShelf(ShelfPlace place);

constexpr const char* kJournalName = "journal";
/// Records start at its multiples, which is where a reader looks for the next after a damaged one.
constexpr std::uint64_t kJournalAlignment = 512;

}  // namespace sheaf

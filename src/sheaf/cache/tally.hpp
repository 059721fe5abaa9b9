#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/objstore/store.hpp"

namespace sheaf {

/// How much a cache holds, without listing it: the total of the last listing, and what processes have added since.
/// Each number is the name of a blob, so nothing is locked or changed in place. Races and evictions can make the sum
/// too large, which only brings the next listing forward. What killed processes have not told is missing until then.
class Tally {
 public:
  /// Reads it, at a cost that does not grow with the cache.
  Tally(Store& store, const std::string& cacheFolder);

  /// Nothing if the cache has not been listed for a day.
  std::optional<std::uint64_t> Sum() const;
  /// Call it once the bytes are stored.
  void Add(Queue& queue, std::uint64_t bytes);
  /// `total` is from a listing that began after this was read.
  void Reset(Queue& queue, std::uint64_t total);
  /// Also what a store cannot find by its name any more.
  static void Clear(Store& store, const std::string& cacheFolder);

 private:
  struct Item {
    std::string name;
    std::uint64_t listed = 0;  ///< For a total, when the cache was. 0 for an addition.
    std::uint64_t bytes = 0;
  };

  std::vector<Item> Read() const;
  void Put(Queue& queue, Item item);
  void Replace(Queue& queue, Item total);

  Store* store_;
  std::string folder_;
  std::vector<Item> items_;
};

}  // namespace sheaf

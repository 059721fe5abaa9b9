#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/byte_source.hpp"
#include "sheaf/trees/tree.hpp"

namespace sheaf::trees {

/// The uncompressed entries of one basket.
struct Basket {
  /// Where an entry starts, or where the last ends. Unchecked, and only for a basket that HasStarts.
  std::size_t StartOf(std::size_t entry) const {
    return entry < entries ? LoadBigEndian<std::uint32_t>(&starts[4 * entry]) : origin + data.size();
  }
  bool HasStarts() const { return !starts.empty(); }
  /// Confines `in`, a cursor on `data`, to some entries. Without starts, they must all have one size.
  void Select(Cursor& in, std::size_t from, std::size_t to) const;

  ByteView data;
  std::size_t origin = 0;  ///< The position of `data`, and so the size of the key's header.
  std::size_t entries = 0;
  ByteView starts;        ///< 32 bits for each entry.
  ByteView formerStarts;  ///< The same from before entries were moved, if they were.
  Buffer memory;
  bool isPassing = false;
};

/// Fetches the baskets that will be needed in few requests, and decompresses them. For one thread at a time.
class BasketLoader {
 public:
  explicit BasketLoader(const ByteSource& source) : source_(&source) {}

  /// Says that the basket will be loaded, after those that were announced before.
  void Announce(const BasketPlace& place);
  /// A passing basket is released before long, so it takes memory that the last one has left in the processor's cache.
  Basket Load(const BasketPlace& place, bool isPassing);
  void Release(Basket basket);
  /// Forgets what was announced, and frees all memory.
  void Clear();

  std::uint64_t ReadBytes() const { return readBytes_; }
  std::uint64_t CachedBytes() const { return cachedBytes_; }

 private:
  struct Fetched {
    std::shared_ptr<Buffer> block;
    ByteView bytes;
  };

  Fetched Take(Span stored);
  void Fetch(std::vector<Span> spans);

  const ByteSource* source_;
  std::deque<Span> announced_;
  std::map<Span, Fetched> ahead_;  ///< Without a block until it is fetched.
  std::shared_ptr<Buffer> block_;
  std::vector<Buffer> spare_;
  std::uint64_t readBytes_ = 0;
  std::uint64_t cachedBytes_ = 0;
};

}  // namespace sheaf::trees

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sheaf/codec/zstd_page.hpp"

namespace sheaf {

/// Compresses each byte plane of a page in the way that saves most for its work. It looks at the data alone, never at
/// a clock or a name, so equal pages in equal order give equal bytes. For one thread at a time.
class AdaptiveCodec {
 public:
  /// ROOT's default. Above it, whatever is searched is searched as hard as ROOT would.
  static constexpr unsigned kUsualLevel = 5;

  /// How many planes the pages of each column are split into, and ROOT's level from 1 to 9.
  explicit AdaptiveCodec(const std::vector<std::uint8_t>& planes, unsigned level = kUsualLevel);

  /// `to` is as long as `page`, which is copied if it does not shrink. Returns the size.
  std::size_t Compress(std::uint32_t column, ByteView page, std::span<char> to);

 private:
  /// Of a column's plane.
  struct History {
    bool hasFarRepeats = false;  ///< What the last trial found.
    std::uint8_t pagesUntilTrial = 0;
  };

  Method Choose(ByteView plane, History& history);
  void Add(ByteView bytes, Method method);

  std::vector<std::vector<History>> columns_;
  std::vector<Stretch> stretches_;
  ZstdPageWriter writer_;
};

}  // namespace sheaf

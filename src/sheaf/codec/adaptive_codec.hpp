#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sheaf/codec/zstd_page.hpp"

namespace sheaf {

/// Compresses each byte plane of a page in the way that saves most for its work. It looks at the data alone, never at
/// a clock or a name, so equal pages give equal bytes. For one thread at a time.
class AdaptiveCodec {
 public:
  /// ROOT's default. Above it, whatever is searched is searched as hard as ROOT would.
  static constexpr unsigned kUsualLevel = 5;

  /// ROOT's level from 1 to 9.
  explicit AdaptiveCodec(unsigned level = kUsualLevel);

  /// `to` is as long as `page`, which is copied if it does not shrink. Returns the size.
  std::size_t Compress(ByteView page, std::size_t planes, std::span<char> to);

 private:
  void Add(ByteView bytes, Method method);

  std::vector<Stretch> stretches_;
  ZstdPageWriter writer_;
};

}  // namespace sheaf

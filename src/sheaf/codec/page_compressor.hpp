#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "sheaf/codec/adaptive_codec.hpp"
#include "sheaf/rootio/compression.hpp"

namespace sheaf {

/// One of the codecs. What it makes of a page depends on no other page. For one thread at a time.
class PageCompressor {
 public:
  /// Unless it `isAdaptive`, ROOT compresses.
  PageCompressor(std::uint32_t compression, bool isAdaptive) : compression_(compression) {
    if (isAdaptive && compression != 0) adaptive_.emplace(compression % 100);
  }

  /// `to` is as long as `page`, which is copied if it does not shrink. Returns the size.
  std::size_t Compress(ByteView page, std::size_t planes, std::span<char> to) {
    return adaptive_ ? adaptive_->Compress(page, planes, to) : rootio::Zip(page, compression_, to);
  }

 private:
  std::uint32_t compression_;
  std::optional<AdaptiveCodec> adaptive_;
};

}  // namespace sheaf

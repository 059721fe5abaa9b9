#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/byte_source.hpp"

namespace sheaf {

/// Searches a file for a few bytes. `source` and `magic` outlive it.
class MagicFinder {
 public:
  MagicFinder(const ByteSource& source, ByteView magic) : source_(&source), magic_(magic) {}

  /// The first place in [from, to) where they start. Throws IoError if a stop is requested.
  std::optional<std::uint64_t> Next(std::uint64_t from, std::uint64_t to = UINT64_MAX);

 private:
  const ByteSource* source_;
  ByteView magic_;
  Buffer buffer_;
  std::span<char> window_;
  std::uint64_t start_ = 0;
};

}  // namespace sheaf

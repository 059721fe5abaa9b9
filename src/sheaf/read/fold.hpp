// The hash of ReadResult::digest. Results are compared between releases and stored in records, so it must not change.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace sheaf {

constexpr std::uint64_t kFoldSeed = 0x736865616600ULL;
constexpr std::uint64_t kFoldFactor = 0x9e3779b97f4a7c15ULL;

constexpr std::uint64_t Fold(std::uint64_t hash, std::uint64_t word) {
  const std::uint64_t mixed = (std::rotl(hash, 23) ^ word) * kFoldFactor;
  return mixed ^ (mixed >> 29U);
}

/// Many folds at a time.
struct Folding {
  /// Folds a word into each hash.
  void (*each)(std::span<std::uint64_t> hashes, const std::uint64_t* words);
  /// Replaces each size by the hash of it and of that many of `items`. Behind the last item, kFoldSlack words are read.
  void (*collections)(std::span<std::uint64_t> sizes, const std::uint64_t* items);
};

constexpr std::size_t kFoldSlack = 72;

Folding PortableFolding();
/// For this processor.
const Folding& FastestFolding();

}  // namespace sheaf

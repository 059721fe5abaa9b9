// A loop for each collection would end where the processor does not expect it, and wait for each product. So
// neighbouring collections are folded side by side, all as far as the longest.
#include "sheaf/read/fold.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

namespace sheaf {
namespace {

constexpr std::size_t kLanes = 8;
/// Longer collections are folded one by one.
constexpr std::uint64_t kLongestInLane = kFoldSlack - kLanes;

using LaneStarts = std::array<const std::uint64_t*, kLanes>;

[[gnu::always_inline]] inline void FoldEach(std::span<std::uint64_t> hashes, const std::uint64_t* __restrict words) {
  for (std::size_t i = 0; i < hashes.size(); ++i) hashes[i] = Fold(hashes[i], words[i]);
}

void FoldOneByOne(std::span<std::uint64_t> sizes, const std::uint64_t* items) {
  for (std::uint64_t& size : sizes) {
    const std::uint64_t* first = items;
    items += size;
    size = std::accumulate(first, items, Fold(kFoldSeed, size), Fold);
  }
}

struct ScalarLanes {
  /// Notes every step's hash, and picks the right one afterwards.
  static void FoldLanes(std::uint64_t* sizes, const LaneStarts& starts, std::uint64_t longest) {
    std::array<std::array<std::uint64_t, kLanes>, kLongestInLane + 1> steps;  // NOLINT(*-member-init)
    for (std::size_t lane = 0; lane < kLanes; ++lane) steps[0][lane] = Fold(kFoldSeed, sizes[lane]);
    for (std::uint64_t step = 0; step < longest; ++step) {
      for (std::size_t lane = 0; lane < kLanes; ++lane)
        steps[step + 1][lane] = Fold(steps[step][lane], starts[lane][step]);
    }
    for (std::size_t lane = 0; lane < kLanes; ++lane) sizes[lane] = steps[sizes[lane]][lane];
  }
};

template <typename Lanes>
[[gnu::always_inline]] inline void FoldCollections(std::span<std::uint64_t> sizes, const std::uint64_t* items) {
  for (; sizes.size() >= kLanes; sizes = sizes.subspan(kLanes)) {
    LaneStarts starts{};
    std::uint64_t longest = 0;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      starts[lane] = items;
      items += sizes[lane];
      longest = std::max(longest, sizes[lane]);
    }
    if (longest > kLongestInLane) {
      FoldOneByOne(sizes.first(kLanes), starts.front());
    } else {
      Lanes::FoldLanes(sizes.data(), starts, longest);
    }
  }
  FoldOneByOne(sizes, items);
}

#ifdef __x86_64__
struct VectorLanes {
  using Vector [[gnu::vector_size(kLanes * sizeof(std::uint64_t))]] = std::uint64_t;

  [[gnu::always_inline]] static void FoldInto(Vector& hashes, const Vector& words) {
    const Vector mixed = (((hashes << 23U) | (hashes >> 41U)) ^ words) * kFoldFactor;
    hashes = mixed ^ (mixed >> 29U);
  }

  /// Loads eight items of each collection, and transposes them, which is faster than to gather.
  [[gnu::always_inline]] static void FoldLanes(std::uint64_t* sizes, const LaneStarts& starts, std::uint64_t longest) {
    // NOLINTBEGIN(*-avoid-c-arrays): a template's argument would lose the attribute.
    Vector lengths;
    std::memcpy(&lengths, sizes, sizeof(Vector));
    Vector hashes = Vector{} + kFoldSeed;
    FoldInto(hashes, lengths);
    for (std::uint64_t step = 0; step < longest; step += kLanes) {
      Vector rows[kLanes];
      for (std::size_t lane = 0; lane < kLanes; ++lane) std::memcpy(&rows[lane], starts[lane] + step, sizeof(Vector));
      for (std::size_t apart = 1; apart < kLanes; apart *= 2) {
        Vector mixed[kLanes];
        for (std::size_t row = 0; row < kLanes / 2; ++row) {
          mixed[2 * row] = __builtin_shufflevector(rows[row], rows[row + 4], 0, 8, 1, 9, 2, 10, 3, 11);
          mixed[(2 * row) + 1] = __builtin_shufflevector(rows[row], rows[row + 4], 4, 12, 5, 13, 6, 14, 7, 15);
        }
        for (std::size_t row = 0; row < kLanes; ++row) rows[row] = mixed[row];
      }
      for (std::size_t row = 0; row < kLanes; ++row) {
        Vector further = hashes;
        FoldInto(further, rows[row]);
        hashes = lengths > step + row ? further : hashes;
      }
    }
    std::memcpy(sizes, &hashes, sizeof(Vector));
    // NOLINTEND(*-avoid-c-arrays)
  }
};

[[gnu::target("avx512f,avx512dq")]] void FoldEachWithAvx512(std::span<std::uint64_t> hashes,
                                                            const std::uint64_t* words) {
  FoldEach(hashes, words);
}

[[gnu::target("avx512f,avx512dq")]] void FoldCollectionsWithAvx512(std::span<std::uint64_t> sizes,
                                                                   const std::uint64_t* items) {
  FoldCollections<VectorLanes>(sizes, items);
}
#endif

}  // namespace

Folding PortableFolding() { return {.each = FoldEach, .collections = FoldCollections<ScalarLanes>}; }

const Folding& FastestFolding() {
  static const Folding kFolding = []() -> Folding {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq"))
      return {.each = FoldEachWithAvx512, .collections = FoldCollectionsWithAvx512};
#endif
    return PortableFolding();
  }();
  return kFolding;
}

}  // namespace sheaf

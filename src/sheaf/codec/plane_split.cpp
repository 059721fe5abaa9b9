// The loops are plain, and written so that the compiler vectorises them. They are compiled once for each processor.
#include "sheaf/codec/plane_split.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

namespace sheaf {
namespace {

/// Elements that are worked on at a time, in memory that stays in the first cache and aliases nothing.
constexpr std::size_t kBlock = 512;

template <typename Word>
[[gnu::always_inline]] inline void SplitWords(Transform transform, std::span<const ByteView> pieces,
                                              std::span<char> page) {
  constexpr std::size_t kWidth = sizeof(Word);
  const std::size_t count = page.size() / kWidth;
  std::array<Word, kBlock + 1> given;  // The first is the last of the block before.
  std::array<Word, kBlock> words;
  std::array<std::array<char, kBlock>, kWidth> planes;
  given.front() = 0;
  char* to = page.data();
  for (ByteView piece : pieces) {
    while (!piece.empty()) {
      const std::size_t size = std::min(kBlock, piece.size() / kWidth);
      const char* bytes = piece.data();
      piece.remove_prefix(size * kWidth);
      if (transform != Transform::kNone) {
        std::memcpy(&given[1], bytes, size * kWidth);
        bytes = reinterpret_cast<const char*>(words.data());
      }
      if (transform == Transform::kDelta) {
        for (std::size_t i = 0; i < size; ++i) words[i] = given[i + 1] - given[i];
        given.front() = given[size];
      } else if (transform == Transform::kZigzag) {
        for (std::size_t i = 0; i < size; ++i) {
          const Word sign = 0 - static_cast<Word>(given[i + 1] >> ((8 * kWidth) - 1));
          words[i] = static_cast<Word>(given[i + 1] << 1U) ^ sign;
        }
      }
      for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t plane = 0; plane < kWidth; ++plane) planes[plane][i] = bytes[(i * kWidth) + plane];
      }
      for (std::size_t plane = 0; plane < kWidth; ++plane)
        std::memcpy(to + (plane * count), planes[plane].data(), size);
      to += size;
    }
  }
}

[[gnu::always_inline]] inline void Split(Transform transform, std::size_t width, std::span<const ByteView> pieces,
                                         std::span<char> page) {
  switch (width) {
    case 2: SplitWords<std::uint16_t>(transform, pieces, page); break;
    case 4: SplitWords<std::uint32_t>(transform, pieces, page); break;
    default: SplitWords<std::uint64_t>(transform, pieces, page);
  }
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void SplitWithAvx2(Transform transform, std::size_t width, std::span<const ByteView> pieces,
                                           std::span<char> page) {
  Split(transform, width, pieces, page);
}
#endif

}  // namespace

void SplitPlanesPortably(Transform transform, std::size_t width, std::span<const ByteView> pieces,
                         std::span<char> page) {
  Split(transform, width, pieces, page);
}

void SplitPlanes(Transform transform, std::size_t width, std::span<const ByteView> pieces, std::span<char> page) {
#ifdef __x86_64__
  static const auto split = __builtin_cpu_supports("avx2") ? SplitWithAvx2 : SplitPlanesPortably;
#else
  const auto split = SplitPlanesPortably;
#endif
  split(transform, width, pieces, page);
}

}  // namespace sheaf

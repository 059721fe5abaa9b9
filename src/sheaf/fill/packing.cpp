#include "sheaf/fill/packing.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sheaf/codec/plane_split.hpp"

namespace sheaf {
namespace {

/// One bit for each of eight bytes, set unless the byte is zero.
char BitsOf(std::uint64_t bytes) {
  constexpr std::uint64_t kLow = 0x7f7f7f7f7f7f7f7f;
  const std::uint64_t tops = (((bytes & kLow) + kLow) | bytes) & ~kLow;
  return static_cast<char>((tops * 0x0002040810204081) >> 56U);
}

char* PackBits(ByteView flags, char* to) {
  for (; flags.size() >= 8; flags.remove_prefix(8)) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, flags.data(), 8);
    *to++ = BitsOf(bytes);
  }
  if (flags.empty()) return to;
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, flags.data(), flags.size());
  *to = BitsOf(bytes);
  return to + 1;
}

void Join(std::span<const ByteView> pieces, char* to) {
  for (const ByteView piece : pieces) to += piece.copy(to, piece.size());
}

}  // namespace

void PackPage(const ColumnCoding& coding, std::span<const ByteView> pieces, std::size_t count, std::span<char> page,
              Buffer& scratch) {
  if (coding.isSplit) {
    SplitPlanes(coding.transform, coding.elementSize, pieces, page);
  } else if (coding.bits == 1 && coding.elementSize == 1 && std::endian::native == std::endian::little) {
    char* to = page.data();
    for (const ByteView piece : pieces) to = PackBits(piece, to);
  } else if (coding.pack) {
    char* joined = scratch.Reserve(count * coding.elementSize).data();
    Join(pieces, joined);
    coding.pack(page.data(), joined, count);
  } else {
    Join(pieces, page.data());
  }
}

}  // namespace sheaf

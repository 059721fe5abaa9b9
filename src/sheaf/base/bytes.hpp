#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "sheaf/base/error.hpp"

namespace sheaf {

using Bytes = std::string;
using ByteView = std::string_view;

/// A range of a file.
struct Span {
  std::uint64_t offset = 0;
  std::uint64_t length = 0;

  std::uint64_t End() const { return offset + length; }
  /// Safe against overflow, for spans that come from a file.
  bool FitsIn(std::uint64_t size) const { return offset <= size && length <= size - offset; }
  auto operator<=>(const Span&) const = default;
};

constexpr std::uint64_t RoundUp(std::uint64_t value, std::uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// RNTuple stores page checksums and chunk offsets little-endian.
inline void StoreLittleEndian(std::uint64_t value, char* to) {
  for (int i = 0; i < 8; ++i) to[i] = static_cast<char>(value >> (8 * i));
}

inline std::uint64_t LoadLittleEndian(const char* from) {
  std::uint64_t value = 0;
  for (int i = 0; i < 8; ++i) value |= std::uint64_t{static_cast<unsigned char>(from[i])} << (8 * i);
  return value;
}

/// Appends big-endian integers, the byte order of TFile and of sheaf's records.
class Encoder {
 public:
  Encoder& U8(std::uint64_t value) { return Put(value, 1); }
  Encoder& U16(std::uint64_t value) { return Put(value, 2); }
  Encoder& U32(std::uint64_t value) { return Put(value, 4); }
  Encoder& U64(std::uint64_t value) { return Put(value, 8); }
  Encoder& Raw(ByteView bytes) {
    bytes_.append(bytes);
    return *this;
  }
  /// The length, then the bytes.
  Encoder& Blob(ByteView bytes) { return U64(bytes.size()).Raw(bytes); }

  ByteView View() const { return bytes_; }
  Bytes Take() { return std::move(bytes_); }

 private:
  Encoder& Put(std::uint64_t value, int width) {
    for (int i = width - 1; i >= 0; --i) bytes_.push_back(static_cast<char>(value >> (8 * i)));
    return *this;
  }

  Bytes bytes_;
};

/// The reverse of Encoder. Throws Error rather than read past the end.
class Decoder {
 public:
  explicit Decoder(ByteView bytes) : rest_(bytes) {}

  std::uint8_t U8() { return Get<std::uint8_t>(); }
  std::uint16_t U16() { return Get<std::uint16_t>(); }
  std::uint32_t U32() { return Get<std::uint32_t>(); }
  std::uint64_t U64() { return Get<std::uint64_t>(); }
  ByteView Raw(std::uint64_t size) {
    Expect(size, 1);
    const ByteView bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  ByteView Blob() { return Raw(U64()); }

  /// Returns `count` once that many items of `itemSize` bytes can follow, so that it may size an allocation.
  std::uint64_t Expect(std::uint64_t count, std::uint64_t itemSize) const {
    if (count > rest_.size() / itemSize) throw Error("a length points past the end of its record");
    return count;
  }
  bool AtEnd() const { return rest_.empty(); }

 private:
  template <std::unsigned_integral T>
  T Get() {
    std::uint64_t value = 0;
    for (const char byte : Raw(sizeof(T))) value = (value << 8U) | static_cast<unsigned char>(byte);
    return static_cast<T>(value);
  }

  ByteView rest_;
};

}  // namespace sheaf

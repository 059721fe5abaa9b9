#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <set>

#include "sheaf/base/bytes.hpp"

namespace sheaf::trees {

template <typename T>
T LoadBigEndian(const char* from) {
  std::array<char, sizeof(T)> bytes{};
  std::copy_n(from, sizeof(T), bytes.begin());
  if constexpr (std::endian::native == std::endian::little) {
    if constexpr (sizeof(T) == 2) return std::bit_cast<T>(__builtin_bswap16(std::bit_cast<std::uint16_t>(bytes)));
    if constexpr (sizeof(T) == 4) return std::bit_cast<T>(__builtin_bswap32(std::bit_cast<std::uint32_t>(bytes)));
    if constexpr (sizeof(T) == 8) return std::bit_cast<T>(__builtin_bswap64(std::bit_cast<std::uint64_t>(bytes)));
  }
  return std::bit_cast<T>(bytes);
}

/// What precedes the members of a streamed object.
struct Frame {
  int version = 0;
  bool isMemberWise = false;
  std::optional<std::size_t> end;
};

/// What a streamed pointer starts with.
struct Tag {
  enum class Kind : std::uint8_t { kNull, kReference, kObject };

  Kind kind = Kind::kNull;
  std::size_t position = 0;  ///< Of the tag that the object follows: this one, unless it is a reference.
  ByteView className;
  std::optional<std::size_t> end;
};

struct ObjectBits {
  std::uint32_t id = 0;
  std::uint32_t bits = 0;
};

/// Reads what ROOT has streamed into a key. Positions count from the start of that key. Throws Error rather than leave
/// its bytes.
class Cursor {
 public:
  /// `bytes` start at the position `origin`.
  Cursor(ByteView bytes, std::size_t origin) : all_(bytes), rest_(bytes), origin_(origin) {}

  std::size_t Position() const { return origin_ + (rest_.data() - all_.data()); }
  std::size_t Left() const { return rest_.size(); }
  /// The same bytes from `position` to their end.
  Cursor At(std::size_t position) const;
  /// Goes on with only the bytes between two positions, which were written `moved` bytes earlier.
  void Confine(std::size_t from, std::size_t to, std::int64_t moved = 0) {
    if (from < origin_ || from > to || to - origin_ > all_.size()) ThrowPastEnd();
    rest_ = {all_.data() + (from - origin_), to - from};
    moved_ = moved;
    repeats_ = kMostRepeats * rest_.size();
  }
  /// Runs `read` on an earlier object that a pointer refers to. Throws once an entry has grown too much that way.
  template <typename Step>
  void Revisit(std::size_t position, const Step& read) {
    Cursor earlier = At(position);
    earlier.repeats_ = repeats_;
    read(earlier);
    const std::size_t size = earlier.Position() - position;
    if (size > earlier.repeats_) throw Error("its pointers repeat too many objects");
    repeats_ = earlier.repeats_ - size;
  }

  ByteView Take(std::size_t count, std::size_t size = 1) {
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > rest_.size()) ThrowPastEnd();
    const ByteView taken(rest_.data(), bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }
  template <typename T>
  T Get() {
    return LoadBigEndian<T>(Take(sizeof(T)).data());
  }
  /// A length of 32 bits.
  std::size_t Count() {
    const auto count = Get<std::int32_t>();
    if (count < 0) ThrowPastEnd();
    return count;
  }
  ByteView String() {
    constexpr std::uint8_t kLong = 255;
    const auto size = Get<std::uint8_t>();
    return Take(size < kLong ? size : Count());
  }

  Frame Open();
  /// Throws unless all of the frame was read.
  void Close(const Frame& frame) const {
    if (frame.end && *frame.end != Position()) ThrowMisfit();
  }
  void SkipTo(std::optional<std::size_t> end);
  Tag ReadTag();
  /// From now on, the position of each tag that counts from the start of the key goes to `positions`.
  void NoteReferences(std::set<std::size_t>& positions) { references_ = &positions; }
  /// TObject's bits, and what follows them in an object that others refer to.
  std::uint32_t ReadBits();
  ObjectBits ReadObject();

  [[noreturn]] static void ThrowPastEnd();
  [[noreturn]] static void ThrowMisfit();

 private:
  static constexpr std::size_t kMostRepeats = 256;

  ByteView ClassName();

  ByteView all_;
  ByteView rest_;
  std::size_t origin_;
  std::int64_t moved_ = 0;
  std::size_t repeats_ = 0;  ///< The bytes that may still be read a second time.
  std::set<std::size_t>* references_ = nullptr;
};

struct Named {
  std::uint32_t bits = 0;
  ByteView name;
  ByteView title;
};
Named ReadNamed(Cursor& in);

/// Reads what a TList, or else a TObjArray, has between its frame and its items. Returns their number.
std::size_t ReadListHead(Cursor& in, const Frame& frame, bool isList);
/// What a TList has after each item.
void SkipListOption(Cursor& in, const Frame& frame);

}  // namespace sheaf::trees

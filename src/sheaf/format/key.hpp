#pragma once

#include <cstdint>
#include <string>

#include "sheaf/base/bytes.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {

/// Where the first key, the top directory's, starts.
constexpr std::uint64_t kFirstKeyOffset = 100;
/// The most that ROOT puts into one key.
constexpr std::uint64_t kRootMaxKeySize = kGiB;

/// The header of a TFile key. A TFile is a chain of keys without gaps.
struct Key {
  Span span;  ///< Header and payload.
  std::uint64_t directory = kFirstKeyOffset;
  std::uint32_t objectSize = 0;  ///< The payload before compression.
  std::uint16_t headerSize = 0;
  std::uint16_t cycle = 1;
  std::string className;
  std::string name;
  std::string title;

  Span Payload() const { return {.offset = span.offset + headerSize, .length = span.length - headerSize}; }
};

/// A key at `offset` around a payload stored as it is. Offsets are always written with 64 bits, which ROOT accepts in
/// files of any size. So no size depends on where a key lands, and nothing changes at 2 GB.
Key MakeKey(std::string className, std::string name, std::string title, std::uint64_t offset = 0,
            std::uint64_t payloadSize = 0);

Bytes EncodeKey(const Key& key);
/// Reads keys with 32-bit offsets too.
Key DecodeKey(Decoder& decoder);

/// The header of a key that no directory lists, and that covers `span`. Pages and records live in these.
Bytes EncodeBlobKey(Span span);
constexpr std::uint64_t kBlobKeySize = 42;

/// The same for a key that holds nothing.
Bytes EncodePaddingKey(Span span);
constexpr std::uint64_t kPaddingKeySize = 45;
bool IsPaddingKey(const Key& key);

void PutString(Encoder& encoder, const std::string& text);
std::string GetString(Decoder& decoder);
/// The present time, packed as a TDatime.
std::uint32_t Datime();

}  // namespace sheaf

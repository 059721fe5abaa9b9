#include "sheaf/format/key.hpp"

#include <TDatime.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace sheaf {
namespace {

constexpr std::uint16_t kWideOffsets = 1000;  // Added to a version number.
constexpr std::uint16_t kKeyVersion = 4;
constexpr std::uint8_t kLongString = 255;
constexpr const char* kBlobClass = "RBlob";
constexpr const char* kPaddingName = "pad";

Bytes EncodeUnlistedKey(const char* name, Span span) {
  Key key = MakeKey(kBlobClass, name, "");
  key.span = span;
  key.objectSize = span.length - key.headerSize;
  return EncodeKey(key);
}

}  // namespace

void PutString(Encoder& encoder, const std::string& text) {
  if (text.size() < kLongString) {
    encoder.U8(text.size());
  } else {
    encoder.U8(kLongString).U32(text.size());
  }
  encoder.Raw(text);
}

std::string GetString(Decoder& decoder) {
  const std::uint8_t size = decoder.U8();
  return std::string(decoder.Raw(size < kLongString ? size : decoder.U32()));
}

std::uint32_t Datime() { return TDatime().Get(); }

Key MakeKey(std::string className, std::string name, std::string title, std::uint64_t offset,
            std::uint64_t payloadSize) {
  constexpr std::size_t kLongestTitle = 16 * kKiB;  // The whole header must stay below 32 KiB.
  constexpr std::size_t kNumbers = 34;
  Key key;
  key.className = std::move(className);
  key.name = std::move(name);
  key.title = std::move(title);
  key.title.resize(std::min(key.title.size(), kLongestTitle));
  std::size_t headerSize = kNumbers;
  for (const std::string* text : {&key.className, &key.name, &key.title}) {
    headerSize += text->size() + (text->size() < kLongString ? 1 : 5);
  }
  if (headerSize > std::numeric_limits<std::int16_t>::max()) throw Error("a name is too long for a ROOT file");
  key.headerSize = headerSize;
  key.span = {.offset = offset, .length = headerSize + payloadSize};
  key.objectSize = payloadSize;
  return key;
}

Bytes EncodeKey(const Key& key) {
  if (key.span.length > std::numeric_limits<std::int32_t>::max()) throw Error("a key would be longer than 2 GiB");
  Encoder out;
  out.U32(key.span.length).U16(kKeyVersion + kWideOffsets).U32(key.objectSize).U32(Datime());
  out.U16(key.headerSize).U16(key.cycle).U64(key.span.offset).U64(key.directory);
  for (const std::string* text : {&key.className, &key.name, &key.title}) PutString(out, *text);
  return out.Take();
}

Key DecodeKey(Decoder& decoder) {
  constexpr std::uint64_t kOffsetMask = (std::uint64_t{1} << 48U) - 1;  // ROOT keeps a process id above.
  Key key;
  key.span.length = decoder.U32();
  const bool isWide = decoder.U16() > kWideOffsets;
  key.objectSize = decoder.U32();
  decoder.U32();
  key.headerSize = decoder.U16();
  key.cycle = decoder.U16();
  key.span.offset = isWide ? decoder.U64() : decoder.U32();
  key.directory = isWide ? decoder.U64() & kOffsetMask : decoder.U32();
  for (std::string* text : {&key.className, &key.name, &key.title}) *text = GetString(decoder);
  if (key.headerSize == 0 || key.headerSize > key.span.length) throw Error("a key is shorter than its own header");
  return key;
}

Bytes EncodeBlobKey(Span span) { return EncodeUnlistedKey("", span); }

Bytes EncodePaddingKey(Span span) { return EncodeUnlistedKey(kPaddingName, span); }

bool IsPaddingKey(const Key& key) { return key.className == kBlobClass && key.name == kPaddingName; }

}  // namespace sheaf

#include "sheaf/format/head.hpp"

#include <algorithm>
#include <random>

#include "sheaf/rootio/objects.hpp"

namespace sheaf {
namespace {

constexpr ByteView kMagic = "root";
constexpr std::uint32_t kWideFile = 1'000'000;  // Added to the version when offsets have 64 bits.
constexpr std::uint16_t kWideDirectory = 1000;
constexpr std::uint16_t kDirectoryVersion = 5;
/// The zeros at the end of the file header, which read as a list of no keys. At offset 0, ROOT's RNTuple reader would
/// take the magic for a count of two billion.
constexpr Span kNoKeys{.offset = 80, .length = 0};

void PutUuid(Encoder& encoder, const Uuid& uuid) { encoder.U16(1).Raw({uuid.data(), uuid.size()}); }

/// The header, the top directory and the header of the key after it. Little more, as that would be pages.
Bytes ReadStart(const ByteSource& source) {
  constexpr std::uint64_t kUsualSize = 384;
  constexpr std::size_t kBeginOffset = 8;
  const auto first = [&](std::uint64_t size) {
    return source.Read({.offset = 0, .length = std::min({size, source.Size(), 64 * kKiB})});
  };
  Bytes bytes = first(kUsualSize);
  if (bytes.size() < kUsualSize) return bytes;
  const std::uint64_t begin = Decoder(ByteView(bytes).substr(kBeginOffset)).U32();
  if (begin + 4 > bytes.size()) return first(source.Size());
  const std::uint64_t size = begin + Decoder(ByteView(bytes).substr(begin)).U32() + kPaddingKeySize;
  return size <= bytes.size() ? bytes : first(size);
}

/// Reads the top directory's key, and sheaf's padding key after it.
void ReadTopDirectory(ByteView bytes, std::uint64_t begin, Head& head) {
  Decoder decoder(bytes);
  decoder.Raw(begin);
  const Key key = DecodeKey(decoder);
  head.name = GetString(decoder);
  head.title = GetString(decoder);
  if (const Span keyList = DecodeDirectory(decoder).keyList; keyList != kNoKeys) head.keyList = keyList;
  if (head.title != kFileTitle || !key.span.FitsIn(bytes.size())) return;
  decoder = Decoder(bytes);
  decoder.Raw(begin + key.span.length);
  try {
    if (const Key padding = DecodeKey(decoder); IsPaddingKey(padding)) head.length = padding.span.End();
  } catch (const Error&) {
    head.length = 0;  // Someone else's file of that title.
  }
}

}  // namespace

Uuid RandomUuid() {
  std::random_device random;
  Uuid uuid{};
  for (char& byte : uuid) byte = static_cast<char>(random());
  uuid[6] = static_cast<char>((static_cast<unsigned>(uuid[6]) & 0x0fU) | 0x40U);  // Version 4 of RFC 4122.
  uuid[8] = static_cast<char>((static_cast<unsigned>(uuid[8]) & 0x3fU) | 0x80U);
  return uuid;
}

std::string StoredFileName(const std::string& path) {
  constexpr std::size_t kLongest = 254;  // ROOT's RNTuple reader stops at a longer one.
  return path.substr(path.rfind('/') + 1, kLongest);
}

Bytes EncodeDirectory(const Directory& directory, const Uuid& uuid) {
  Encoder out;
  out.U16(kDirectoryVersion + kWideDirectory).U32(Datime()).U32(Datime());
  out.U32(directory.keyList.length).U32(directory.nameBytes);
  out.U64(directory.offset).U64(directory.parent).U64(directory.keyList.offset);
  PutUuid(out, uuid);
  return out.Take();
}

Directory DecodeDirectory(Decoder& decoder) {
  const bool isWide = decoder.U16() > kWideDirectory;
  decoder.U64();  // Two dates.
  Directory directory;
  directory.keyList.length = decoder.U32();
  directory.nameBytes = decoder.U32();
  for (std::uint64_t* offset : {&directory.offset, &directory.parent, &directory.keyList.offset}) {
    *offset = isWide ? decoder.U64() : decoder.U32();
  }
  return directory;
}

Bytes EncodeHead(const Head& head) {
  Encoder names;
  PutString(names, head.name);
  PutString(names, head.title);
  Key key = MakeKey("TFile", head.name, head.title, kFirstKeyOffset, names.View().size() + kDirectorySize);
  key.directory = 0;
  const std::uint32_t nameBytes = key.headerSize + names.View().size();

  Encoder out;
  out.Raw(kMagic).U32(rootio::RootVersionNumber() + kWideFile).U32(kFirstKeyOffset).U64(head.end);
  out.U64(head.freeList.offset).U32(head.freeList.length).U32(head.IsCommitted() ? 1 : 0).U32(nameBytes);
  out.U8(8).U32(head.compression).U64(head.streamerInfo.offset).U32(head.streamerInfo.length);
  PutUuid(out, head.uuid);
  out.Raw(Bytes(kFirstKeyOffset - out.View().size(), '\0'));
  out.Raw(EncodeKey(key)).Raw(names.View());
  out.Raw(EncodeDirectory({.nameBytes = nameBytes, .keyList = head.IsCommitted() ? head.keyList : kNoKeys}, head.uuid));

  const std::uint64_t end = std::max(head.length, key.span.End() + kPaddingKeySize);
  return out.Raw(EncodePaddingKey({.offset = key.span.End(), .length = end - key.span.End()})).Take();
}

const char* DescribeUnfinished(const Head& head) {
  return head.length != 0 ? "it was never committed; 'sheaf recover' saves its complete clusters"
                          : "it was not closed by the program that wrote it";
}

Head ReadHead(const ByteSource& source) {
  if (source.Size() == 0) throw Error("the file is empty");
  const Bytes bytes = ReadStart(source);
  if (!bytes.starts_with(kMagic)) throw Error("it is not a ROOT file");

  try {
    Head head;
    Decoder in(ByteView(bytes).substr(kMagic.size()));
    const bool isWide = in.U32() >= kWideFile;
    const auto offset = [&]() -> std::uint64_t { return isWide ? in.U64() : in.U32(); };
    const std::uint64_t begin = in.U32();
    head.end = offset();
    head.freeList = {.offset = offset(), .length = in.U32()};
    in.Raw(9);  // The number of free segments, the size of the name, the width of offsets.
    head.compression = in.U32();
    head.streamerInfo = {.offset = offset(), .length = in.U32()};
    in.U16();
    std::ranges::copy(in.Raw(head.uuid.size()), head.uuid.begin());
    ReadTopDirectory(bytes, begin, head);
    return head;
  } catch (const Error&) {
    throw Error("its ROOT file header is cut short or damaged");
  }
}

}  // namespace sheaf

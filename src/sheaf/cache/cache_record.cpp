#include "sheaf/cache/cache_record.hpp"

#include "sheaf/base/checksum.hpp"

namespace sheaf {
namespace {

constexpr ByteView kMagic = "SHEAFCCH";
constexpr std::uint16_t kVersion = 1;
constexpr std::size_t kSmallestHeader = kCachePrefixSize + 8 + kChecksumSize;
constexpr std::size_t kLargestHeader = kMiB;

}  // namespace

Bytes EncodeCacheHeader(const std::string& source, std::span<const Span> ranges, ByteView data) {
  Encoder list;
  for (const Span& range : ranges) {
    list.U64(range.offset).U32(range.length);
    const ByteView bytes = data.substr(0, range.length);
    for (std::size_t done = 0; done < bytes.size(); done += kCacheBlockSize) {
      list.U64(Checksum(bytes.substr(done, kCacheBlockSize)));
    }
    data.remove_prefix(bytes.size());
  }
  Encoder out;
  out.Raw(kMagic).U16(kVersion).U32(kSmallestHeader + list.View().size()).U64(Checksum(source)).Raw(list.View());
  return out.U64(Checksum(out.View())).Take();
}

std::optional<std::size_t> CacheHeaderSize(ByteView prefix) {
  if (prefix.size() < kCachePrefixSize || !prefix.starts_with(kMagic)) return std::nullopt;
  Decoder in(prefix.substr(kMagic.size()));
  if (in.U16() != kVersion) return std::nullopt;
  const std::size_t size = in.U32();
  return size >= kSmallestHeader && size <= kLargestHeader ? std::optional(size) : std::nullopt;
}

std::optional<CacheRecord> DecodeCacheHeader(const std::string& source, ByteView header, std::uint64_t position) {
  if (CacheHeaderSize(header) != header.size()) return std::nullopt;
  const ByteView checked = header.substr(0, header.size() - kChecksumSize);
  Decoder in(checked.substr(kCachePrefixSize));
  if (Decoder(header.substr(checked.size())).U64() != Checksum(checked) || in.U64() != Checksum(source)) {
    return std::nullopt;
  }
  CacheRecord record;
  record.end = position + header.size();
  try {
    while (!in.AtEnd()) {
      const Span range{.offset = in.U64(), .length = in.U32()};
      if (range.length == 0 || range.End() < range.offset) return std::nullopt;
      record.ranges.push_back({.source = range, .position = record.end, .firstChecksum = record.checksums.size()});
      for (std::uint64_t done = 0; done < range.length; done += kCacheBlockSize) record.checksums.push_back(in.U64());
      record.end += range.length;
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  return record;
}

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sheaf/base/bytes.hpp"
#include "sheaf/base/text.hpp"

// What both caches store: ranges of a source, behind a header that lists and checksums them. docs/format.md specifies
// it.
namespace sheaf {

/// Each range is checksummed in blocks of this size, so that a part of it can be read and checked alone.
constexpr std::uint64_t kCacheBlockSize = 64 * kKiB;
constexpr std::uint64_t kMostCacheRecordBytes = 16 * kMiB;
constexpr std::size_t kMostCacheRecordRanges = 16384;
/// Magic, version and the size of the header.
constexpr std::size_t kCachePrefixSize = 14;

struct CacheRecord {
  struct Range {
    Span source;
    std::uint64_t position = 0;  ///< Of its bytes, in the record's blob or journal.
    std::size_t firstChecksum = 0;
  };

  std::string blob;  ///< Empty in a journal.
  std::vector<Range> ranges;
  std::vector<std::uint64_t> checksums;
  std::uint64_t end = 0;  ///< The position after its last byte.
};

/// `data` is the ranges' bytes, joined. `source` is the name of the source's folder in the cache.
Bytes EncodeCacheHeader(const std::string& source, std::span<const Span> ranges, ByteView data);
/// Nothing unless `prefix` starts a header of this version with a possible size.
std::optional<std::size_t> CacheHeaderSize(ByteView prefix);
/// Nothing if the header, which lies at `position`, is damaged or another source's.
std::optional<CacheRecord> DecodeCacheHeader(const std::string& source, ByteView header, std::uint64_t position);

}  // namespace sheaf

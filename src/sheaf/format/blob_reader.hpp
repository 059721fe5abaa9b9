#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/byte_source.hpp"

namespace sheaf {

/// Reads the pages of a cluster with one vector read, into memory that it reuses. For one thread at a time.
class BlobReader {
 public:
  /// The bytes of each blob, valid until the next call. Neighbours are read together, equal spans once.
  /// Throws if a blob lies outside `source`, or if two overlap without being equal.
  std::vector<ByteView> Read(const ByteSource& source, std::span<const Span> blobs, std::uint64_t maxKeySize);

  std::uint64_t BytesRead() const { return bytesRead_; }
  /// Those of them that came from a cache.
  std::uint64_t CachedBytes() const { return cachedBytes_; }

 private:
  Buffer buffer_;
  std::uint64_t bytesRead_ = 0;
  std::uint64_t cachedBytes_ = 0;
};

}  // namespace sheaf

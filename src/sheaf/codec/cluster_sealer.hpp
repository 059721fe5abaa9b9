#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/pages.hpp"
#include "sheaf/codec/page_compressor.hpp"

namespace sheaf {

/// The pages of one cluster, compressed and checksummed, but not yet given a place.
struct SealedCluster {
  ClusterPages content;           ///< Each page's offset is an index into `blobs`. Equal pages may share one.
  std::vector<ByteView> blobs;    ///< A page with its checksum.
  std::uint64_t storedBytes = 0;  ///< Of the blobs, without their checksums.
  std::uint64_t uncompressedBytes = 0;
};

struct SealSettings {
  std::vector<std::uint8_t> planes;  ///< For each column, how many its pages are split into.
  std::uint32_t compression = 0;
  bool isAdaptive = false;  ///< Otherwise ROOT compresses.
  bool mergesEqualPages = true;
  std::size_t blockSize = 0;  ///< Of the memory that holds the pages.
};

/// Seals pages into memory that is reused from cluster to cluster. For one thread at a time.
class ClusterSealer {
 public:
  explicit ClusterSealer(const SealSettings& settings);

  /// As in PageReceiver.
  std::span<char> BeginPage(std::size_t packedSize);
  void EndPage(std::uint32_t column, std::uint32_t elements);
  void RepeatPage(std::uint32_t column) { cluster_.content.columns.at(column).pages.push_back(last_); }
  void AddCompressedPage(std::uint32_t column, std::uint32_t elements, ByteView bytes, std::size_t packedSize);

  /// Valid until Clear.
  SealedCluster& Cluster() { return cluster_; }
  /// Frees the memory of the blobs and keeps the page list, for a caller that writes each page at once.
  void DropBlobs();
  void Clear();
  /// Holds the blobs.
  Arena& Memory() { return arena_; }

 private:
  /// `sealed` is the arena's last reservation: the stored bytes, and room for their checksum.
  void Keep(std::uint32_t column, std::uint32_t elements, std::span<char> sealed, std::size_t packedSize);

  bool mergesEqualPages_;
  std::vector<std::uint8_t> planes_;
  PageCompressor compressor_;
  Page last_;
  Arena arena_;
  Buffer scratch_;
  std::span<char> packed_;
  std::unordered_map<std::uint64_t, std::size_t> blobByChecksum_;
  SealedCluster cluster_;
};

}  // namespace sheaf

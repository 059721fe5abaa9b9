#include "sheaf/codec/cluster_sealer.hpp"

#include <algorithm>

#include "sheaf/base/checksum.hpp"

namespace sheaf {

ClusterSealer::ClusterSealer(const SealSettings& settings)
    : mergesEqualPages_(settings.mergesEqualPages),
      planes_(settings.planes),
      compressor_(settings.compression, settings.isAdaptive),
      arena_(settings.blockSize) {
  cluster_.content.compression = settings.compression;
  cluster_.content.columns.resize(settings.planes.size());
}

std::span<char> ClusterSealer::BeginPage(std::size_t packedSize) {
  // Without compression, a page is packed where it stays.
  packed_ = cluster_.content.compression == 0 ? arena_.Reserve(packedSize + kChecksumSize).first(packedSize)
                                              : scratch_.Reserve(packedSize);
  return packed_;
}

void ClusterSealer::EndPage(std::uint32_t column, std::uint32_t elements) {
  const std::span<char> sealed = arena_.Reserve(packed_.size() + kChecksumSize);
  std::size_t size = packed_.size();
  if (cluster_.content.compression != 0) {
    size = compressor_.Compress({packed_.data(), size}, planes_.at(column), sealed.first(size));
  }
  Keep(column, elements, sealed.first(size + kChecksumSize), packed_.size());
}

void ClusterSealer::AddCompressedPage(std::uint32_t column, std::uint32_t elements, ByteView bytes,
                                      std::size_t packedSize) {
  const std::span<char> sealed = arena_.Reserve(bytes.size() + kChecksumSize);
  std::ranges::copy(bytes, sealed.begin());
  Keep(column, elements, sealed, packedSize);
}

void ClusterSealer::Keep(std::uint32_t column, std::uint32_t elements, std::span<char> sealed, std::size_t packedSize) {
  const std::size_t size = sealed.size() - kChecksumSize;
  const std::uint64_t checksum = Checksum({sealed.data(), size});
  StoreLittleEndian(checksum, &sealed[size]);
  const ByteView blob(sealed.data(), sealed.size());

  std::size_t index = cluster_.blobs.size();
  if (mergesEqualPages_) {
    const auto [twin, isNew] = blobByChecksum_.try_emplace(checksum, index);
    if (!isNew && cluster_.blobs[twin->second] == blob) index = twin->second;
  }
  if (index == cluster_.blobs.size()) {
    arena_.Keep(blob.size());
    cluster_.blobs.push_back(blob);
    cluster_.storedBytes += size;
    cluster_.uncompressedBytes += packedSize;
  }
  last_ = {.offset = index, .size = static_cast<std::uint32_t>(size), .elements = elements};
  RepeatPage(column);
}

void ClusterSealer::DropBlobs() {
  cluster_.blobs.clear();
  blobByChecksum_.clear();
  arena_.Clear();
}

void ClusterSealer::Clear() {
  DropBlobs();
  for (ColumnPages& column : cluster_.content.columns) column = {};
  cluster_.storedBytes = cluster_.uncompressedBytes = 0;
}

}  // namespace sheaf

#include "sheaf/format/stored_cluster.hpp"

#include "sheaf/rootio/compression.hpp"

namespace sheaf {

ByteView StoredPage::Unzip(Buffer& scratch) const {
  if (span.length == 0 || bytes.size() == packedSize) return bytes;
  rootio::CheckUnzippedSize(bytes, packedSize);
  const std::span<char> memory = scratch.Reserve(packedSize);
  rootio::Unzip(bytes, memory);
  return {memory.data(), memory.size()};
}

}  // namespace sheaf

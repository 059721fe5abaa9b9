#include "sheaf/format/stored_cluster.hpp"

#include <utility>

#include "sheaf/format/healing.hpp"
#include "sheaf/format/stored_dataset.hpp"
#include "sheaf/rootio/compression.hpp"

namespace sheaf {

ByteView StoredPage::Unzip(Buffer& scratch) const {
  if (span.length == 0 || bytes.size() == packedSize) return bytes;
  const auto unzip = [&] {
    rootio::CheckUnzippedSize(bytes, packedSize);
    const std::span<char> to = scratch.Reserve(packedSize);
    rootio::Unzip(bytes, to);
    return ByteView(to.data(), to.size());
  };
  if (hasChecksum || dataset == nullptr) return unzip();
  bool isFirst = true;
  return Insist(dataset->Source(), span, [&] {
    if (std::exchange(isFirst, false)) return unzip();
    const auto again = std::make_shared<Bytes>(span.length, '\0');
    ReadBlob(dataset->Source(), span.offset, dataset->MaxKeySize(), *again);
    bytes = *again;
    memory = again;
    return unzip();
  });
}

}  // namespace sheaf

#include "sheaf/format/blob_reader.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/format/container.hpp"

namespace sheaf {

std::vector<ByteView> BlobReader::Read(const ByteSource& source, std::span<const Span> blobs,
                                       std::uint64_t maxKeySize) {
  const auto isChunked = [&](const Span& blob) { return maxKeySize != 0 && blob.length > maxKeySize; };
  std::vector<Span> distinct(blobs.begin(), blobs.end());
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());

  std::vector<std::uint64_t> places;  // In the buffer, which holds the distinct blobs in file order.
  std::uint64_t total = 0;
  std::uint64_t end = 0;
  for (const Span& blob : distinct) {
    const Span first{.offset = blob.offset, .length = isChunked(blob) ? maxKeySize : blob.length};
    source.Require(first);
    if (blob.offset < end) throw Error(Format("two pages overlap at offset {}", blob.offset));
    end = first.End();
    places.push_back(total);
    source.Require({.offset = total, .length = blob.length});
    total += blob.length;
  }

  const std::span<char> memory = buffer_.Reserve(total);
  std::vector<ReadPart> parts;
  for (std::size_t i = 0; i < distinct.size(); ++i) {
    const Span& blob = distinct[i];
    const std::span<char> to = memory.subspan(places[i], blob.length);
    if (isChunked(blob)) {
      cachedBytes_ += ReadBlob(source, blob.offset, maxKeySize, to);
    } else if (!parts.empty() && parts.back().End() == blob.offset && !isChunked(distinct[i - 1])) {
      parts.back().to = {parts.back().to.data(), parts.back().to.size() + to.size()};
    } else if (!to.empty()) {
      parts.push_back({.offset = blob.offset, .to = to});
    }
  }
  if (!parts.empty()) cachedBytes_ += source.ReadParts(parts);
  bytesRead_ += total;

  std::vector<ByteView> views;
  views.reserve(blobs.size());
  for (const Span& blob : blobs) {
    views.emplace_back(memory.data() + places[std::ranges::lower_bound(distinct, blob) - distinct.begin()],
                       blob.length);
  }
  return views;
}

}  // namespace sheaf

#include "sheaf/format/blob_reader.hpp"

#include <algorithm>
#include <format>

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
    if (blob.offset < end) throw Error(std::format("two pages overlap at offset {}", blob.offset));
    end = first.End();
    places.push_back(total);
    source.Require({.offset = total, .length = blob.length});
    total += blob.length;
  }

  const std::span<char> memory = buffer_.Reserve(total);
  for (std::size_t first = 0, last = 0; first < distinct.size(); first = ++last) {
    const std::span<char> rest = memory.subspan(places[first]);
    if (isChunked(distinct[first])) {
      ReadBlob(source, distinct[first].offset, maxKeySize, rest.first(distinct[first].length));
      continue;
    }
    while (last + 1 < distinct.size() && distinct[last + 1].offset == distinct[last].End() &&
           !isChunked(distinct[last + 1])) {
      ++last;
    }
    source.ReadAt(distinct[first].offset, rest.first(distinct[last].End() - distinct[first].offset));
  }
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

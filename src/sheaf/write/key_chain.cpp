#include "sheaf/write/key_chain.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

/// Covers [from, to) with padding keys, and returns how many bytes they hold.
std::uint64_t Bridge(OutputFile& output, std::uint64_t from, std::uint64_t to) {
  if (to > from && to - from < kPaddingKeySize) throw Error(Format("its extents do not line up at offset {}", from));
  std::uint64_t padding = 0;
  while (from < to) {
    const std::uint64_t length = to - from > kGiB + kPaddingKeySize ? kGiB : to - from;
    output.WriteAt(from, EncodePaddingKey({.offset = from, .length = length}));
    padding += length - kPaddingKeySize;
    from += length;
  }
  return padding;
}

}  // namespace

std::uint64_t CloseGaps(OutputFile& output, std::uint64_t from, std::span<const Span> keys, std::uint64_t to,
                        std::uint64_t doubted) {
  std::uint64_t padding = Bridge(output, from, keys.empty() ? to : keys.front().offset);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::uint64_t next = i + 1 < keys.size() ? keys[i + 1].offset : to;
    Span key = keys[i];
    if (next - key.offset < 2 * kGiB) key.length = next - key.offset;
    if (key != keys[i] || key.offset < doubted) output.WriteAt(key.offset, EncodeBlobKey(key));
    padding += key.length - keys[i].length + Bridge(output, key.End(), next);
  }
  return padding;
}

Head FitHead(Head head, const std::string& path, std::uint64_t firstExtent) {
  head.title = kFileTitle;
  head.name = StoredFileName(path);
  head.length = 0;
  while (!head.name.empty() && EncodeHead(head).size() > firstExtent) head.name.pop_back();
  head.length = firstExtent <= kGiB ? firstExtent : 0;
  head.length = std::max<std::uint64_t>(head.length, EncodeHead(head).size());
  if (head.length > firstExtent) throw Error("its first record leaves no room for a file header");
  return head;
}

}  // namespace sheaf

#include "sheaf/format/seals.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/healing.hpp"
#include "sheaf/rootio/compression.hpp"

namespace sheaf {
namespace {

/// Walks an envelope, as RNTuple's specification lays it out.
class Frame {
 public:
  explicit Frame(ByteView bytes) : in_(bytes) {}

  template <typename Integer>
  Integer Next() {
    std::uint64_t value = 0;
    for (const char byte : in_.Raw(sizeof(Integer)) | std::views::reverse) {
      value = (value << 8U) | static_cast<unsigned char>(byte);
    }
    return static_cast<Integer>(value);
  }

  void Skip(std::uint64_t size) { in_.Raw(size); }

  /// The size of a list is negative, and its first member is its count.
  Frame Inner() {
    const auto size = Next<std::uint64_t>();
    return Frame(in_.Raw((static_cast<std::int64_t>(size) < 0 ? 0 - size : size) - 8));
  }

  template <typename Visit>
  void ForEachInList(const Visit& visit) {
    Frame list = Inner();
    for (auto count = list.Next<std::uint32_t>(); count > 0; --count) visit(list);
  }

  Span Locator() {
    const auto size = Next<std::int32_t>();
    if (size < 0) throw Error("a locator is not of the usual kind");
    return {.offset = Next<std::uint64_t>(), .length = static_cast<std::uint64_t>(size)};
  }

 private:
  Decoder in_;
};

std::vector<rootio::EnvelopeLink> PageListsOf(ByteView footer) {
  Frame in(footer);
  in.Skip(8);  // Type and length.
  while (in.Next<std::int64_t>() < 0) {
  }  // Feature flags.
  in.Skip(kChecksumSize);  // The header's.
  in.Inner();              // Late fields.
  std::vector<rootio::EnvelopeLink> links;
  in.ForEachInList([&](Frame& groups) {
    Frame group = groups.Inner();
    group.Skip(20);  // Its entries, and the number of its clusters.
    const auto size = group.Next<std::uint64_t>();
    links.push_back({.stored = group.Locator(), .size = size});
  });
  return links;
}

}  // namespace

Bytes ReadEnvelope(const ByteSource& source, const rootio::EnvelopeLink& link, std::uint64_t maxKeySize) {
  source.Require({.offset = 0, .length = link.stored.length});
  return Insist(source, link.stored, [&] {
    Bytes stored(link.stored.length, '\0');
    ReadBlob(source, link.stored.offset, maxKeySize, stored);
    Bytes envelope = rootio::Unzip(stored, link.size);
    if (HasValidChecksum(envelope)) return envelope;
    throw Error(Format("the checksum of the envelope at offset {} is wrong", link.stored.offset));
  });
}

void ListPages(const Container& container, const Key& anchor, PagePlaces& pages) {
  const ByteSource& source = container.Source();
  const rootio::Anchor decoded =
      Insist(source, anchor.span, [&] { return rootio::DecodeAnchor(container.ReadPayload(anchor)); });
  ReadEnvelope(source, decoded.header, decoded.maxKeySize);
  const auto addPage = [&](Frame& column) {
    const bool hasChecksum = column.Next<std::int32_t>() < 0;
    Span page = column.Locator();
    if (hasChecksum) page.length += kChecksumSize;
    const bool isChunked = decoded.maxKeySize != 0 && page.length > decoded.maxKeySize;
    source.Require({.offset = page.offset, .length = isChunked ? 0 : page.length});
    (hasChecksum && !isChunked ? pages.sealed : pages.others).push_back(page);
  };
  for (const rootio::EnvelopeLink& link : PageListsOf(ReadEnvelope(source, decoded.footer, decoded.maxKeySize))) {
    const Bytes list = ReadEnvelope(source, link, decoded.maxKeySize);
    Frame in(list);
    in.Skip(8 + kChecksumSize);
    in.Inner();  // The entries of each cluster.
    in.ForEachInList(
        [&](Frame& clusters) { clusters.ForEachInList([&](Frame& columns) { columns.ForEachInList(addPage); }); });
  }
}

bool Decompresses(ByteView payload, std::uint64_t size) {
  if (size <= payload.size()) return true;
  try {
    thread_local Buffer scratch;
    rootio::CheckUnzippedSize(payload, size);
    rootio::Unzip(payload, scratch.Reserve(size));
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool IsDamagedPage(ByteView page) {
  // A block starts with three bytes that name the algorithm, then its two sizes, three bytes each.
  constexpr std::array<ByteView, 4> kAlgorithms{"ZL", "ZS", "L4", "XZ"};
  std::uint64_t size = 0;
  for (ByteView rest = page; !rest.empty();) {
    if (rest.size() < 9 || std::ranges::count(kAlgorithms, rest.substr(0, 2)) == 0) return false;
    const std::uint64_t sizes = LoadLittleEndian(&rest[1]) >> 16U;
    const std::uint64_t length = 9 + (sizes & 0xFFFFFFU);
    if (length > rest.size()) return false;
    size += sizes >> 24U;
    rest.remove_prefix(length);
  }
  return !Decompresses(page, size);
}

bool HoldsDamagedBasket(ByteView bytes, std::uint64_t offset) {
  constexpr ByteView kClass = "\7TBasket";
  std::size_t expected = 0;  // Where a key starts, unless there is a gap.
  for (std::size_t at = bytes.find(kClass); at != ByteView::npos; at = bytes.find(kClass, std::max(at + 1, expected))) {
    // The class follows the key's numbers, whose two offsets have 32 or 64 bits.
    for (const std::size_t numbers : {26, 34}) {
      if (at < expected + numbers) continue;
      const std::size_t start = at - numbers;
      Key key;
      try {
        Decoder in(bytes.substr(start));
        key = DecodeKey(in);
      } catch (const Error&) {
        continue;
      }
      if (key.className != kClass.substr(1) || key.span.length > bytes.size() - start) continue;
      if (key.span.offset != offset + start) {
        if (start == expected) return true;
        continue;
      }
      if (!Decompresses(bytes.substr(start + key.headerSize, key.Payload().length), key.objectSize)) return true;
      expected = start + key.span.length;
    }
  }
  return false;
}

}  // namespace sheaf

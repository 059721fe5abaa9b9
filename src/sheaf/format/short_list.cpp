#include "sheaf/format/short_list.hpp"

#include <unordered_map>

#include "sheaf/base/checksum.hpp"

namespace sheaf {
namespace {

constexpr unsigned kGoesOn = 0x80;

void PutShort(Encoder& out, std::uint64_t value) {
  for (; value >= kGoesOn; value >>= 7U) out.U8(value | kGoesOn);
  out.U8(value);
}

std::uint64_t GetShort(Decoder& in) {
  constexpr unsigned kMostBits = 35;
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < kMostBits; shift += 7) {
    const unsigned byte = in.U8();
    value |= std::uint64_t{byte % kGoesOn} << shift;
    if (byte < kGoesOn) return value;
  }
  throw Error("a number in a record is too long");
}

}  // namespace

Bytes EncodeShortList(const std::vector<ColumnPages>& columns) {
  const auto first = std::ranges::find_if(columns, [](const ColumnPages& column) { return !column.pages.empty(); });
  Encoder out;
  out.U32(columns.size()).U64(first == columns.end() ? 0 : first->pages.front().offset);
  std::unordered_map<std::uint64_t, std::uint64_t> numbers;  // Of the pages with bytes of their own, by offset.
  for (const ColumnPages& column : columns) {
    PutShort(out, (2 * column.pages.size()) + (column.suppressed ? 1 : 0));
    for (const Page& page : column.pages) {
      const auto [number, isNew] = numbers.try_emplace(page.offset, numbers.size());
      PutShort(out, isNew ? 2 * std::uint64_t{page.size} : (2 * (numbers.size() - number->second)) - 1);
      PutShort(out, page.elements);
    }
  }
  return out.Take();
}

std::vector<ColumnPages> DecodeShortList(Decoder& in) {
  std::vector<ColumnPages> columns(in.Expect(in.U32(), 1));
  std::uint64_t offset = in.U64();
  std::vector<const Page*> own;
  for (ColumnPages& column : columns) {
    const std::uint64_t pages = GetShort(in);
    column.suppressed = pages % 2 != 0;
    if (!column.suppressed) column.pages.resize(in.Expect(pages / 2, 2));
    for (Page& page : column.pages) {
      const std::uint64_t code = GetShort(in);
      if (code % 2 == 0) {
        page = {.offset = offset, .size = static_cast<std::uint32_t>(code / 2)};
        offset += page.size + kChecksumSize;
        own.push_back(&page);
      } else if (code / 2 < own.size()) {
        page = *own[own.size() - 1 - (code / 2)];
      } else {
        throw Error("a record repeats a page that it does not have");
      }
      page.elements = GetShort(in);
    }
  }
  return columns;
}

}  // namespace sheaf

#include "sheaf/format/packed_pages.hpp"

#include "sheaf/base/checksum.hpp"

namespace sheaf {
namespace {

/// Seven bits to a byte, the lowest first. The top bit says that more follow.
constexpr unsigned kMoreBytes = 0x80;
constexpr std::size_t kLongestNumber = 10;

void PutNumber(std::uint64_t value, char*& to) {
  for (; value >= kMoreBytes; value >>= 7U) *to++ = static_cast<char>(value | kMoreBytes);
  *to++ = static_cast<char>(value);
}

std::uint64_t GetNumber(const char*& from) {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(*from++);
    value |= std::uint64_t{byte & (kMoreBytes - 1)} << shift;
    if (byte < kMoreBytes) return value;
  }
}

/// With the sign as the lowest bit, a short step back is a small number too.
std::uint64_t FoldSign(std::uint64_t step) { return (step << 1U) ^ (0 - (step >> 63U)); }
std::uint64_t UnfoldSign(std::uint64_t folded) { return (folded >> 1U) ^ (0 - (folded & 1U)); }

}  // namespace

// A page usually follows the one before, and the first the record, so only the step from there is kept.
void Pack(Record& record) {
  if (record.listItems > 0) return;
  const std::vector<ColumnPages>& columns = record.content.columns;
  std::uint64_t items = 1 + columns.size();
  for (const ColumnPages& column : columns) items += column.pages.size();

  Bytes scratch(items * 2 * kLongestNumber, '\0');
  char* to = scratch.data();
  std::uint64_t expected = record.offset;
  PutNumber(columns.size(), to);
  for (const ColumnPages& column : columns) {
    PutNumber((2 * column.pages.size()) + (column.suppressed ? 1 : 0), to);
    for (const Page& page : column.pages) {
      PutNumber(FoldSign(page.offset - expected), to);
      PutNumber(page.size, to);
      PutNumber(page.elements, to);
      expected = page.offset + page.size + kChecksumSize;
    }
  }
  record.packed = Bytes(scratch.data(), to);
  record.listItems = items;
  record.content.columns = std::vector<ColumnPages>();
}

void Unpack(const Record& record, ClusterPages& content) {
  if (record.packed.empty()) throw Error("the pages of a cluster are listed on another rank");
  const char* from = record.packed.data();
  std::uint64_t expected = record.offset;
  content.entries = record.content.entries;
  content.compression = record.content.compression;
  content.columns.resize(GetNumber(from));
  for (ColumnPages& column : content.columns) {
    const std::uint64_t pages = GetNumber(from);
    column.suppressed = pages % 2 != 0;
    column.pages.resize(pages / 2);
    for (Page& page : column.pages) {
      page.offset = expected + UnfoldSign(GetNumber(from));
      page.size = GetNumber(from);
      page.elements = GetNumber(from);
      expected = page.offset + page.size + kChecksumSize;
    }
  }
}

}  // namespace sheaf

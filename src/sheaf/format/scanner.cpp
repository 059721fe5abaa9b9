#include "sheaf/format/scanner.hpp"

#include <algorithm>

#include "sheaf/base/checksum.hpp"
#include "sheaf/format/container.hpp"
#include "sheaf/format/key.hpp"
#include "sheaf/format/magic_finder.hpp"

namespace sheaf {
namespace {

/// Throws unless the keys are plausible, and the record and all pages lie inside them.
void CheckPlaces(const ByteSource& source, const Record& record, std::span<const Span> pages) {
  // Only padding can follow the last page, and the file may end there.
  const std::uint64_t limit = source.Size() + kRootMaxKeySize;
  std::uint64_t end = 0;
  for (const Span& key : record.keys) {
    if (key.offset < end || key.length < kBlobKeySize || key.length >= 2 * kGiB || !key.FitsIn(limit)) {
      throw Error("a record's keys are out of place");
    }
    end = key.End();
  }
  const auto requireInside = [&](Span span) {
    const auto key = std::ranges::lower_bound(record.keys, span.End(), {}, &Span::End);
    if (key == record.keys.end() || span.offset < key->offset + kBlobKeySize) throw Error("a page is outside its keys");
  };
  requireInside(StoredSpan(record));
  for (const Span& page : pages) {
    for (const Span& chunk : LocateBlob(source, page, record.maxKeySize)) requireInside(chunk);
  }
}

}  // namespace

std::vector<ByteView> ReadPages(const ByteSource& source, const Record& record, BlobReader& reader) {
  std::vector<Span> spans;
  for (const ColumnPages& column : record.content.columns) {
    for (const Page& page : column.pages) spans.push_back({.offset = page.offset, .length = page.size + kChecksumSize});
  }
  CheckPlaces(source, record, spans);
  std::vector<ByteView> pages = reader.Read(source, spans, record.maxKeySize);

  std::uint64_t digest = 0;
  auto page = pages.begin();
  for (std::uint32_t column = 0; column < record.content.columns.size(); ++column) {
    for (std::size_t i = 0; i < record.content.columns[column].pages.size(); ++i, ++page) {
      if (!HasValidChecksum(*page)) throw Error("the checksum of a page is wrong");
      digest += PageDigest(column, i, *page);
    }
  }
  if (digest != record.pagesDigest) throw Error("the pages are not those that the record was written with");
  return pages;
}

std::optional<Record> ReadRecord(const ByteSource& source, std::uint64_t offset, const Uuid& uuid) {
  const Span start{.offset = offset, .length = kRecordPrefixSize};
  if (!start.FitsIn(source.Size())) return std::nullopt;
  // A record of another file or place is somebody's data, such as a sheaf file kept in a column of bytes.
  const auto prefix = DecodeRecordPrefix(source.Read(start));
  if (!prefix || prefix->file != uuid || prefix->offset != offset) return std::nullopt;
  return DecodeRecord(source.Read({.offset = offset, .length = prefix->size}));
}

std::optional<Uuid> FindUuid(const ByteSource& source, const std::optional<Uuid>& claimed) {
  MagicFinder finder(source, kRecordMagic);
  std::optional<Uuid> first;
  for (std::uint64_t from = 0; const auto offset = finder.Next(from);) {
    from = *offset + kRecordMagic.size();
    const auto prefix = DecodeRecordPrefix(
        source.Read({.offset = *offset, .length = std::min(kRecordPrefixSize, source.Size() - *offset)}));
    if (!prefix || prefix->offset != *offset) continue;
    if (prefix->file == claimed) return claimed;
    if (first) continue;
    try {
      ReadRecord(source, *offset, prefix->file);
    } catch (const IoError&) {
      throw;
    } catch (const NewerFormatError&) {
      throw;
    } catch (const Error&) {
      continue;
    }
    first = prefix->file;
    if (!claimed) break;
  }
  return first;
}

std::uint64_t ScanRecords(const ByteSource& source, const Uuid& uuid, const IntactRecordHandler& handle, Span range) {
  MagicFinder finder(source, kRecordMagic);
  BlobReader reader;
  std::uint64_t damaged = 0;
  for (std::uint64_t from = range.offset; const auto offset = finder.Next(from, range.End());) {
    from = *offset + kRecordMagic.size();
    std::optional<Record> record;
    std::vector<ByteView> pages;
    try {
      record = ReadRecord(source, *offset, uuid);
      if (!record) continue;
      pages = ReadPages(source, *record, reader);
    } catch (const IoError&) {
      throw;  // A failed read says nothing about the data, and may succeed next time.
    } catch (const NewerFormatError&) {
      throw;
    } catch (const Error&) {
      ++damaged;
      continue;
    }
    from = record->keys.back().End();
    handle(std::move(*record), pages);
  }
  return damaged;
}

}  // namespace sheaf

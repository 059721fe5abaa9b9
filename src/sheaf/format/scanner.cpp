#include "sheaf/format/scanner.hpp"

#include <algorithm>
#include <cstring>

#include "sheaf/base/checksum.hpp"
#include "sheaf/format/blob_reader.hpp"
#include "sheaf/format/container.hpp"
#include "sheaf/format/key.hpp"

namespace sheaf {
namespace {

/// Searches a file for the record magic.
class MagicFinder {
 public:
  explicit MagicFinder(const ByteSource& source) : source_(&source) {}

  std::optional<std::uint64_t> Next(std::uint64_t from) {
    // The next record is usually a key header away, so windows start small. They grow across holes.
    for (std::uint64_t size = 8 * kKiB; from + kRecordPrefixSize <= source_->Size(); size = std::min(4 * size, kMiB)) {
      if (from < start_ || from + kRecordMagic.size() > start_ + window_.size()) {
        start_ = from;
        window_ = buffer_.Reserve(std::min(size, source_->Size() - from));
        source_->ReadAt(from, window_);
      }
      const std::span<char> rest = window_.subspan(from - start_);
      if (const void* found = memmem(rest.data(), rest.size(), kRecordMagic.data(), kRecordMagic.size())) {
        return from + (static_cast<const char*>(found) - rest.data());
      }
      from += rest.size() - kRecordMagic.size() + 1;
    }
    return std::nullopt;
  }

 private:
  const ByteSource* source_;
  Buffer buffer_;
  std::span<char> window_;
  std::uint64_t start_ = 0;
};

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
  requireInside({.offset = record.offset, .length = EncodedSize(record)});
  for (const Span& page : pages) {
    for (const Span& chunk : LocateBlob(source, page, record.maxKeySize)) requireInside(chunk);
  }
}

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

}  // namespace

std::optional<Record> ReadRecord(const ByteSource& source, std::uint64_t offset, const Uuid& uuid) {
  const Span start{.offset = offset, .length = kRecordPrefixSize};
  if (!start.FitsIn(source.Size())) return std::nullopt;
  // A record of another file or place is somebody's data, such as a sheaf file kept in a column of bytes.
  const auto prefix = DecodeRecordPrefix(source.Read(start));
  if (!prefix || prefix->file != uuid || prefix->offset != offset) return std::nullopt;
  return DecodeRecord(source.Read({.offset = offset, .length = prefix->size}));
}

std::uint64_t ScanRecords(const ByteSource& source, const Uuid& uuid, const IntactRecordHandler& handle) {
  MagicFinder finder(source);
  BlobReader reader;
  std::uint64_t damaged = 0;
  for (std::uint64_t from = 0; const auto offset = finder.Next(from);) {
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

#include "sheaf/format/record.hpp"

#include <algorithm>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/short_list.hpp"
#include "sheaf/rootio/compression.hpp"

namespace sheaf {
namespace {

constexpr std::uint64_t kFixedSize = 201;  // With empty lists and the checksum.
constexpr std::uint64_t kFixedSizeOfVersion1 = 157;
constexpr unsigned kHasOrderKey = 1;
constexpr unsigned kIsOfTask = 2;
constexpr unsigned kHasShortList = 4;
constexpr std::uint64_t kKeySize = 16;
constexpr std::uint64_t kColumnSize = 4;
constexpr std::uint64_t kPageSize = 16;
constexpr std::uint32_t kSuppressed = 0xffffffff;
constexpr std::uint32_t kAttachmentCompression = 503;

Bytes EncodeFullList(const std::vector<ColumnPages>& columns) {
  Encoder out;
  out.U32(columns.size());
  for (const ColumnPages& column : columns) {
    out.U32(column.suppressed ? kSuppressed : column.pages.size());
    for (const Page& page : column.pages) out.U64(page.offset).U32(page.size).U32(page.elements);
  }
  return out.Take();
}

void DecodeLists(Decoder& decoder, Record& record) {
  record.keys.resize(decoder.Expect(decoder.U32(), kKeySize));
  for (Span& key : record.keys) key = {.offset = decoder.U64(), .length = decoder.U64()};
  if (record.hasAdjoiningPages) {
    record.content.columns = DecodeShortList(decoder);
    return;
  }
  record.content.columns.resize(decoder.Expect(decoder.U32(), kColumnSize));
  for (ColumnPages& column : record.content.columns) {
    const std::uint32_t pages = decoder.U32();
    column.suppressed = pages == kSuppressed;
    if (!column.suppressed) column.pages.resize(decoder.Expect(pages, kPageSize));
    for (Page& page : column.pages) page = {.offset = decoder.U64(), .size = decoder.U32(), .elements = decoder.U32()};
  }
}

Encoder& PutTypes(Encoder& encoder, const TypeSet& types) {
  for (const auto& [id, bytes] : types) encoder.Blob(id).Blob(bytes);
  return encoder;
}

TypeSet GetTypes(Decoder& decoder) {
  TypeSet types;
  while (!decoder.AtEnd()) {
    const std::string id(decoder.Blob());
    types.emplace(id, decoder.Blob());
  }
  return types;
}

}  // namespace

Bytes CompressAttachment(ByteView bytes) {
  return Encoder().U64(bytes.size()).Raw(rootio::Zip(bytes, kAttachmentCompression)).Take();
}

Bytes ExpandAttachment(ByteView attachment) {
  const std::uint64_t size = Decoder(attachment).U64();
  if (size > kMaxRecordSize) throw Error("a record's attachment is larger than any that sheaf writes");
  return rootio::Unzip(attachment.substr(8), size);
}

std::uint64_t PageDigest(std::uint32_t column, std::size_t pageInColumn, ByteView sealed) {
  return Checksum(Encoder().U32(column).U32(pageInColumn).U64(TrailingChecksum(sealed)).View());
}

std::uint64_t EncodedSize(const Record& record) {
  std::uint64_t size = kFixedSize + (record.keys.size() * kKeySize) + record.attachment.size() + record.notes.size();
  if (record.hasAdjoiningPages) return size - kColumnSize + EncodeShortList(record.content.columns).size();
  for (const ColumnPages& column : record.content.columns) size += kColumnSize + (column.pages.size() * kPageSize);
  return size;
}

Span StoredSpan(const Record& record) {
  return {.offset = record.offset,
          .length = EncodedSize(record) - (record.version == 1 ? kFixedSize - kFixedSizeOfVersion1 : 0)};
}

Bytes EncodeRecord(const Record& record) {
  const auto order = record.orderKey.value_or(std::array<std::uint64_t, 2>{});
  Encoder out;
  out.Raw(kRecordMagic).U16(kRecordVersion).U16(static_cast<std::uint16_t>(record.kind)).U32(EncodedSize(record));
  out.Raw({record.file.data(), record.file.size()}).U64(record.offset);
  out.U64(record.dataset).U64(record.schemaHash).U32(record.rank).U32(record.writer).U64(record.sequence);
  out.U8((record.orderKey ? kHasOrderKey : 0) | (record.isOfTask ? kIsOfTask : 0) |
         (record.hasAdjoiningPages ? kHasShortList : 0));
  out.U64(order[0]).U64(order[1]);
  out.U64(record.content.entries).U32(record.content.compression).U32(record.maxKeySize);
  out.U64(record.payloadBytes).U64(record.uncompressedBytes).U64(record.paddingBytes).U64(record.pagesDigest);
  out.U32(record.keys.size());
  for (const Span& key : record.keys) out.U64(key.offset).U64(key.length);
  out.Raw((record.hasAdjoiningPages ? EncodeShortList : EncodeFullList)(record.content.columns));
  out.Blob(record.attachment);
  out.U64(record.attempt).U64(record.place).U64(record.firstEntry).U64(record.covered).Blob(record.notes);
  return out.U64(Checksum(out.View())).Take();
}

std::optional<RecordPrefix> DecodeRecordPrefix(ByteView bytes) {
  if (bytes.size() < kRecordPrefixSize || !bytes.starts_with(kRecordMagic)) return std::nullopt;
  Decoder decoder(bytes.substr(kRecordMagic.size() + 4));
  RecordPrefix prefix;
  prefix.size = decoder.U32();
  std::ranges::copy(decoder.Raw(prefix.file.size()), prefix.file.begin());
  prefix.offset = decoder.U64();
  if (prefix.size < kRecordPrefixSize + kChecksumSize || prefix.size > kMaxRecordSize) return std::nullopt;
  return prefix;
}

Record DecodeRecord(ByteView bytes) {
  const auto prefix = DecodeRecordPrefix(bytes);
  if (!prefix || prefix->size != bytes.size()) throw Error("a record has no valid start");
  const ByteView body = bytes.substr(0, bytes.size() - kChecksumSize);
  if (Decoder(bytes.substr(body.size())).U64() != Checksum(body)) throw Error("the checksum of a record is wrong");

  Decoder in(body.substr(kRecordMagic.size()));
  Record record;
  record.version = in.U16();
  if (record.version == 0 || record.version > kRecordVersion) {
    throw NewerFormatError(Format("its records have format version {}, and this sheaf reads up to {}; upgrade it",
                                  record.version, kRecordVersion));
  }
  const std::uint16_t kind = in.U16();
  if (kind == 0 || kind > static_cast<std::uint16_t>(RecordKind::kOutcome)) throw Error("a record is of no known kind");
  record.kind = static_cast<RecordKind>(kind);
  record.file = prefix->file;
  record.offset = prefix->offset;

  in = Decoder(body.substr(kRecordPrefixSize));
  record.dataset = record.version == 1 ? in.U32() : in.U64();
  record.schemaHash = in.U64();
  record.rank = in.U32();
  record.writer = in.U32();
  record.sequence = in.U64();
  const unsigned flags = in.U8();
  const std::array order{in.U64(), in.U64()};
  if ((flags & kHasOrderKey) != 0) record.orderKey = order;
  record.isOfTask = (flags & kIsOfTask) != 0;
  record.hasAdjoiningPages = (flags & kHasShortList) != 0;
  record.content.entries = in.U64();
  record.content.compression = in.U32();
  record.maxKeySize = in.U32();
  record.payloadBytes = in.U64();
  record.uncompressedBytes = in.U64();
  record.paddingBytes = in.U64();
  record.pagesDigest = in.U64();
  DecodeLists(in, record);
  record.attachment = in.Blob();
  if (record.version > 1) {
    for (std::uint64_t* number : {&record.attempt, &record.place, &record.firstEntry, &record.covered})
      *number = in.U64();
    record.notes = in.Blob();
  }
  if (record.covered > 0 && !record.orderKey) throw Error("a record covers entries and does not say which");
  if (record.keys.empty()) throw Error("a record names no key");
  return record;
}

void Relocate(Record& record, std::uint64_t distance) {
  record.offset += distance;
  for (Span& key : record.keys) key.offset += distance;
  for (ColumnPages& column : record.content.columns) {
    for (Page& page : column.pages) page.offset += distance;
  }
}

Bytes EncodeSchemaAttachment(const NamedSchema& schema) {
  Encoder encoder;
  return CompressAttachment(PutTypes(encoder.Blob(schema.name).Blob(schema.schema.header), schema.schema.types).View());
}

NamedSchema DecodeSchemaAttachment(ByteView attachment) {
  const Bytes bytes = ExpandAttachment(attachment);
  Decoder decoder(bytes);
  return {.name = std::string(decoder.Blob()), .schema = {.header = Bytes(decoder.Blob()), .types = GetTypes(decoder)}};
}

Bytes EncodeTypesAttachment(const TypeSet& types) {
  Encoder encoder;
  return types.empty() ? Bytes() : CompressAttachment(PutTypes(encoder, types).View());
}

TypeSet DecodeTypesAttachment(ByteView attachment) {
  if (attachment.empty()) return {};
  const Bytes bytes = ExpandAttachment(attachment);
  Decoder decoder(bytes);
  return GetTypes(decoder);
}

}  // namespace sheaf

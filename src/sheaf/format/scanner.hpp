#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "sheaf/base/byte_source.hpp"
#include "sheaf/format/blob_reader.hpp"
#include "sheaf/format/record.hpp"

namespace sheaf {

/// The record of file `uuid` at `offset`, or nothing if none starts there. Throws Error if one does, but is damaged.
std::optional<Record> ReadRecord(const ByteSource& source, std::uint64_t offset, const Uuid& uuid);

/// The record's pages with their checksums, in the order of its page list. Throws Error unless all are intact.
std::vector<ByteView> ReadPages(const ByteSource& source, const Record& record, BlobReader& reader);

/// The UUID that the file's records carry: `claimed` if any does, else that of the first record whose checksum and own
/// offset are right. Nothing if there is none.
std::optional<Uuid> FindUuid(const ByteSource& source, const std::optional<Uuid>& claimed);

/// `pages` holds the bytes of every page of the record, with their checksums, in the order of its page list.
using IntactRecordHandler = std::function<void(Record record, std::span<const ByteView> pages)>;

/// Finds every intact record of file `uuid`, in file order, whatever lies between them: it trusts no key header.
/// Intact means that the record's checksum and those of all its pages hold. Memory use is one cluster's.
/// It takes only those that start in `range`. Returns how many were found but not intact.
std::uint64_t ScanRecords(const ByteSource& source, const Uuid& uuid, const IntactRecordHandler& handle,
                          Span range = {.offset = 0, .length = UINT64_MAX});

}  // namespace sheaf

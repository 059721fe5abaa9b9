#pragma once

#include <cstdint>
#include <vector>

#include "sheaf/base/group.hpp"
#include "sheaf/format/record.hpp"
#include "sheaf/objstore/mapping.hpp"

// Each extent's record goes into the store with its pages, so that a dataset can be finished from the store alone.
namespace sheaf {

/// A record and the blobs of its pages, as if the extent were at offset 0.
struct StoredExtent {
  Record record;
  std::vector<PageBlob> blobs;
};

Bytes EncodeStoredExtent(const Record& record, std::span<const PageBlob> blobs);
/// Throws NewerFormatError, or Error if it is damaged.
StoredExtent DecodeStoredExtent(ByteView bytes, std::uint64_t generation);

/// The blobs that hold an encoded extent: one, unless it has a million pages. `number` counts the rank's extents.
std::vector<Put> PutsOfStoredExtent(ByteView encoded, std::uint64_t generation, std::uint32_t rank,
                                    std::uint64_t number);

struct FoundExtents {
  std::vector<StoredExtent> extents;  ///< Packed, by rank and number. Their pages may be missing.
  std::uint64_t damaged = 0;
};

/// Collective, and fails on all ranks. Rank 0 lists the records, and each rank reads a run of them, in rank order.
FoundExtents FindStoredExtents(const Group& group, Store& store, Queue& queue, std::uint64_t generation);

}  // namespace sheaf

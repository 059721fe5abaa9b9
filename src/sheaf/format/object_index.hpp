#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/base/byte_source.hpp"
#include "sheaf/format/record.hpp"

namespace sheaf {

/// ROOT gives objects, key lists and streamer info no checksum. This part of a file's tail lets recovery do without
/// the last two, and check the first. docs/format.md specifies the encoding.
struct ObjectIndex {
  struct Entry {
    std::string path;
    Span key;
    std::uint64_t checksum = 0;  ///< Of the whole key as it is stored.
  };
  std::vector<Entry> objects;  ///< The oldest cycle of a name comes first.
  TypeSet types;
};

/// For the place `offset` in the file `uuid`.
Bytes EncodeObjectIndex(const ObjectIndex& index, const Uuid& uuid, std::uint64_t offset);

/// The last intact index of the file `uuid` after the offset `from`.
std::optional<ObjectIndex> FindObjectIndex(const ByteSource& source, const Uuid& uuid, std::uint64_t from);

}  // namespace sheaf

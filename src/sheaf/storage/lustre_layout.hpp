#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sheaf/base/bytes.hpp"
#include "sheaf/layout.hpp"

/// The records in which Lustre takes and reports layouts.
namespace sheaf::lustre {

constexpr std::size_t kLongestPoolName = 15;  // LOV_MAXPOOLNAME

/// A component, with what must be handed back to Lustre to get one like it.
struct Part {
  LayoutComponent range;  ///< A count or size that is not set is the file system's default.
  std::uint32_t flags = 0;
  std::uint32_t pattern = 0;
  std::array<char, 12> coding{};  ///< Of parity and compression.

  /// An extension is no range of its own: the part before it grows into it.
  bool IsExtension() const;
  bool HasStripes() const { return !IsExtension() && range.striping.count != 0; }
};

/// One copy of the file, from its start. A plain layout is one mirror of one part.
using Mirror = std::vector<Part>;

/// Of a file's layout or a folder's default. Empty for a foreign one. Throws if the record is cut short.
std::vector<Mirror> DecodeMirrors(ByteView record);

/// What asks for such a layout, on any targets.
Bytes EncodeRequest(const std::vector<Mirror>& mirrors);

}  // namespace sheaf::lustre

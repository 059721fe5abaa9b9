#pragma once

#include <cstdint>

#include "sheaf/base/bytes.hpp"

namespace sheaf {

/// Bytes of the checksum that follows a sealed page.
constexpr std::uint64_t kChecksumSize = 8;

/// XXH3-64, the checksum of RNTuple and of sheaf's records.
std::uint64_t Checksum(ByteView bytes);

/// The checksum stored at the end of a sealed page or an envelope.
inline std::uint64_t TrailingChecksum(ByteView sealed) {
  return LoadLittleEndian(&sealed[sealed.size() - kChecksumSize]);
}

inline bool HasValidChecksum(ByteView sealed) {
  return sealed.size() >= kChecksumSize &&
         Checksum(sealed.substr(0, sealed.size() - kChecksumSize)) == TrailingChecksum(sealed);
}

}  // namespace sheaf

#include "sheaf/base/checksum.hpp"

#include <xxhash.h>

namespace sheaf {

std::uint64_t Checksum(ByteView bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace sheaf

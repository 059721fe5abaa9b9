#include "sheaf/base/checksum.hpp"

#define XXH_INLINE_ALL  // ROOT exports a copy of its own under the same names.
#include <xxhash.h>

namespace sheaf {

#ifdef SHEAF_HAS_AVX2_CHECKSUM
std::uint64_t ChecksumWithAvx2(const char* bytes, std::size_t size);
#endif

std::uint64_t Checksum(ByteView bytes) {
#ifdef SHEAF_HAS_AVX2_CHECKSUM
  if (__builtin_cpu_supports("avx2")) return ChecksumWithAvx2(bytes.data(), bytes.size());
#endif
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace sheaf

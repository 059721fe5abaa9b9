// Compiled for AVX2 on x86-64, where xxHash is then twice as fast. It includes nothing whose inline functions other
// files could end up sharing.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstddef>
#include <cstdint>

namespace sheaf {

// NOLINTNEXTLINE(misc-use-internal-linkage)
std::uint64_t ChecksumWithAvx2(const char* bytes, std::size_t size) { return XXH3_64bits(bytes, size); }

}  // namespace sheaf

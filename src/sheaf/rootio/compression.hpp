#pragma once

#include <cstdint>
#include <span>

#include "sheaf/base/bytes.hpp"

namespace sheaf::rootio {

/// Compresses as ROOT does, into `to`, which is as long as `bytes`. What does not shrink is copied. Returns the size.
std::size_t Zip(ByteView bytes, std::uint32_t compression, std::span<char> to);
Bytes Zip(ByteView bytes, std::uint32_t compression);

/// How many threads ROOT's own writer would compress with: 0 unless implicit multithreading is on.
std::size_t ImplicitThreads();

/// Throws unless the block headers of `stored` add up to `size`. Call it before `size` sizes an allocation.
void CheckUnzippedSize(ByteView stored, std::uint64_t size);

/// Fills all of `to`, or throws.
void Unzip(ByteView stored, std::span<char> to);
Bytes Unzip(ByteView stored, std::uint64_t size);

}  // namespace sheaf::rootio

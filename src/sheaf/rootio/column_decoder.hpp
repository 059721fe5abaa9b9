#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "sheaf/base/bytes.hpp"

namespace ROOT {
class RColumnDescriptor;
}

namespace sheaf::rootio {

/// Unpacks a page into one 64-bit word per element, whatever its encoding: integers with their sign extended, reals
/// as the bits of a double, characters as unsigned, offsets as they are. A variant's switch gives two words, its index
/// and its tag. Empty `packed` stands for default values.
using ColumnDecoder = std::function<void(ByteView packed, std::size_t elements, std::uint64_t* words)>;

ColumnDecoder MakeColumnDecoder(const ROOT::RColumnDescriptor& column);

}  // namespace sheaf::rootio

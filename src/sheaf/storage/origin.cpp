#include "sheaf/storage/origin.hpp"

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"

namespace sheaf {

Bytes MakeVersion(std::uint64_t size, ByteView start, const std::string& keeper, const std::string& time) {
  return Encoder()
      .U64(Checksum(Encoder().U64(size).Raw(start).View()))
      .U32(Checksum(keeper))
      .U32(Checksum(time))
      .Take();
}

bool IsSameVersion(ByteView one, ByteView other) {
  Decoder left(one);
  Decoder right(other);
  return left.U64() == right.U64() && (left.U32() != right.U32() || left.U32() == right.U32());
}

void ThrowChanged(const std::string& name) { throw IoError(Format("'{}' changed while it was read", name)); }

}  // namespace sheaf

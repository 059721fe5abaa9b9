#include "sheaf/format/stager.hpp"

#include <algorithm>
#include <utility>

namespace sheaf {

Stager::Stager(Buffer& buffer, std::size_t bufferSize, std::uint64_t offset, WriteAt write)
    : memory_(buffer.Reserve(bufferSize)), offset_(offset), write_(std::move(write)) {}

std::span<char> Stager::Claim(std::uint64_t size) {
  if (used_ == memory_.size()) Flush();
  const std::span<char> room = memory_.subspan(used_, std::min<std::uint64_t>(size, memory_.size() - used_));
  used_ += room.size();
  return room;
}

void Stager::Append(ByteView bytes) {
  while (!bytes.empty()) {
    const std::span<char> room = Claim(bytes.size());
    bytes.remove_prefix(bytes.copy(room.data(), room.size()));
  }
}

void Stager::FillWithZerosTo(std::uint64_t offset) {
  while (Offset() < offset) std::ranges::fill(Claim(offset - Offset()), '\0');
}

void Stager::Flush() {
  if (used_ == 0) return;
  write_(offset_, {memory_.data(), used_});
  offset_ += std::exchange(used_, 0);
}

}  // namespace sheaf

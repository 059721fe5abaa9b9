#include "sheaf/format/stager.hpp"

#include <algorithm>
#include <utility>

#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

constexpr std::size_t kShortestGathered = 16 * kKiB;

}  // namespace

Stager::Stager(Buffer& buffer, std::size_t bufferSize, std::uint64_t offset, WriteAt write)
    : memory_(buffer.Reserve(bufferSize)),
      offset_(offset),
      write_([write = std::move(write)](std::uint64_t at, std::span<const ByteView> whole) { write(at, whole[0]); }) {}

Stager Stager::Gathering(Buffer& buffer, std::size_t bufferSize, std::uint64_t offset, GatherAt write) {
  Stager stager(buffer, bufferSize, offset, nullptr);
  stager.gathers_ = true;
  stager.write_ = std::move(write);
  return stager;
}

std::span<char> Stager::Claim(std::uint64_t size) {
  if (used_ == memory_.size()) Flush();
  const std::span<char> room = memory_.subspan(used_, std::min<std::uint64_t>(size, memory_.size() - used_));
  used_ += room.size();
  return room;
}

void Stager::AddPiece(ByteView piece) {
  if (!pieces_.empty() && pieces_.back().end() == piece.begin()) {
    pieces_.back() = {pieces_.back().begin(), piece.end()};
  } else {
    pieces_.push_back(piece);
  }
}

void Stager::Append(ByteView bytes) {
  const bool isCopied = !gathers_ || bytes.size() < kShortestGathered;
  while (!bytes.empty()) {
    const std::span<char> room = Claim(bytes.size());
    if (isCopied) bytes.copy(room.data(), room.size());
    AddPiece({isCopied ? room.data() : bytes.data(), room.size()});
    bytes.remove_prefix(room.size());
  }
}

void Stager::FillWithZerosTo(std::uint64_t offset) {
  while (Offset() < offset) {
    const std::span<char> room = Claim(offset - Offset());
    std::ranges::fill(room, '\0');
    AddPiece({room.data(), room.size()});
  }
}

void Stager::Flush() {
  if (used_ == 0) return;
  write_(offset_, pieces_);
  pieces_.clear();
  offset_ += std::exchange(used_, 0);
}

}  // namespace sheaf

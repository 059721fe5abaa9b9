#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/bytes.hpp"

namespace sheaf {

using WriteAt = std::function<void(std::uint64_t offset, ByteView bytes)>;
using GatherAt = std::function<void(std::uint64_t offset, std::span<const ByteView> pieces)>;

/// Collects consecutive bytes in an aligned buffer, and passes them on whenever it is full.
class Stager {
 public:
  /// Starts at `offset`. `buffer` is lent, so that its memory can serve one extent after another.
  Stager(Buffer& buffer, std::size_t bufferSize, std::uint64_t offset, WriteAt write);
  /// Passes on the same ranges in pieces, and copies only short ones. The others must stay valid until Flush.
  static Stager Gathering(Buffer& buffer, std::size_t bufferSize, std::uint64_t offset, GatherAt write);

  /// Of the next byte.
  std::uint64_t Offset() const { return offset_ + used_; }
  void Append(ByteView bytes);
  void FillWithZerosTo(std::uint64_t offset);
  /// Passes on what is left.
  void Flush();

 private:
  /// Marks up to `size` bytes of the buffer as used, and returns them.
  std::span<char> Claim(std::uint64_t size);
  void AddPiece(ByteView piece);

  std::span<char> memory_;
  std::size_t used_ = 0;
  std::uint64_t offset_;
  bool gathers_ = false;
  std::vector<ByteView> pieces_;
  GatherAt write_;
};

}  // namespace sheaf

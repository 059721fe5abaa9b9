#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "sheaf/base/bytes.hpp"

namespace sheaf {

/// One part of a vector read.
struct ReadPart {
  std::uint64_t offset = 0;
  std::span<char> to;

  std::uint64_t End() const { return offset + to.size(); }
};

/// Stored bytes that can be read at any offset, from several threads at once.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// What to call it in messages.
  virtual const std::string& Name() const = 0;
  virtual std::uint64_t Size() const = 0;
  /// Fills all of `to`, or throws.
  virtual void ReadAt(std::uint64_t offset, std::span<char> to) const = 0;
  /// The same for many parts, in as few requests as the storage allows. Returns how many bytes came from a cache.
  virtual std::uint64_t ReadParts(std::span<const ReadPart> parts) const {
    for (const ReadPart& part : parts) ReadAt(part.offset, part.to);
    return 0;
  }
  /// Says that what was read of `span` has failed a checksum. Returns whether reading it again may give other bytes.
  virtual bool Distrust(Span /*span*/) const { return false; }

  /// Throws unless `span` lies inside. Spans come from files, so check them before they size an allocation.
  void Require(Span span) const {
    if (!span.FitsIn(Size())) {
      throw Error(std::to_string(span.length) + " bytes at offset " + std::to_string(span.offset) +
                  " lie past the end of the file");
    }
  }

  Bytes Read(Span span) const {
    Require(span);
    Bytes bytes(span.length, '\0');
    ReadAt(span.offset, bytes);
    return bytes;
  }
};

}  // namespace sheaf

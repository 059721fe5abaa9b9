#pragma once

#include <string>

#include "sheaf/base/byte_source.hpp"

namespace sheaf {

/// Where an input really lies: a file, a server or a store. The parts of a vector read ascend, do not overlap, and
/// are not empty. It throws rather than mix the bytes of two versions of the input.
class Origin : public ByteSource {
 public:
  struct Stamp {
    std::string text;      ///< Says where the input is, and what the origin knows of its version.
    bool isExact = false;  ///< Whether every change alters the text. A time of modification can be put back.
  };
  virtual Stamp GetStamp() const = 0;
};

/// Runs a transfer from a server or store, so that its failure is never taken for damage of the input.
template <typename Step>
void Transfer(const Step& step) {
  try {
    step();
  } catch (const Error& error) {
    throw IoError(error.what());
  }
}

/// For a source or origin whose every read is a vector read.
template <typename Base>
class VectorSource : public Base {
 public:
  void ReadAt(std::uint64_t offset, std::span<char> to) const final {
    const ReadPart part{.offset = offset, .to = to};
    if (!to.empty()) this->ReadParts({&part, 1});
  }
};

}  // namespace sheaf

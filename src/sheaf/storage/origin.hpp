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
  /// From MakeVersion.
  virtual Bytes GetVersion() const = 0;
};

/// The start of a ROOT file, which holds its UUID and says where its last records are.
constexpr std::size_t kFileStartSize = 100;

/// Tells whether two openings, in any processes, have met the same input. Unlike a stamp, it ignores permissions and
/// links. `time` is that of the last write. It counts only between openings with one `keeper`, since the replicas on
/// two servers or two nodes' disks have times of their own.
Bytes MakeVersion(std::uint64_t size, ByteView start, const std::string& keeper, const std::string& time);
bool IsSameVersion(ByteView one, ByteView other);
[[noreturn]] void ThrowChanged(const std::string& name);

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

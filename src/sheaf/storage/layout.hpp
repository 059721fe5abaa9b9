#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace sheaf {

/// How a file is spread over a file system's servers. What is not set does not apply, or is left to the file system.
struct Striping {
  std::optional<std::int64_t> count;  ///< -1 asks for all targets.
  std::optional<std::uint64_t> size;

  bool operator==(const Striping&) const = default;
};

/// Where a file lies, as the file system reports it.
struct Layout {
  std::string fileSystem;  ///< "ext4", "lustre", "cephfs", ...; "device" for an output such as /dev/null.
  std::uint64_t blockSize = 0;
  Striping striping;
};

}  // namespace sheaf

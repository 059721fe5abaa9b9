#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sheaf {

/// How a file is spread over a file system's servers. What is not set does not apply, or stays as the folder has it.
struct Striping {
  std::optional<std::int64_t> count;        ///< On Lustre, -1 asks for all targets.
  std::optional<std::uint64_t> size;        ///< CephFS calls it the stripe unit.
  std::optional<std::uint64_t> objectSize;  ///< CephFS only.
  std::string pool;                         ///< A CephFS data pool, or a Lustre pool of targets.
  bool overstripe = false;                  ///< Lustre only: a target may hold several stripes.
  /// Lustre only, in place of `count`: asks for a progressive layout, as "END:COUNT[:SIZE],...". The last END is "eof".
  std::string components;

  bool operator==(const Striping&) const = default;
};

/// One range of a file with a progressive Lustre layout.
struct LayoutComponent {
  std::uint64_t begin = 0;
  std::optional<std::uint64_t> end;  ///< If not set, the end of the file.
  Striping striping;                 ///< A count of 0 means that the range lies on the metadata server.
};

/// Where a file lies, as the file system reports it.
struct Layout {
  std::string fileSystem;  ///< "ext4", "lustre", "cephfs", ...; "device" for an output such as /dev/null.
  std::uint64_t blockSize = 0;
  Striping striping;                        ///< Of a progressive layout, that of the last component.
  std::vector<LayoutComponent> components;  ///< Empty unless the layout is progressive or mirrored.
  std::uint32_t mirrors = 1;                ///< Lustre's copies of the file. The other members describe the first.
};

}  // namespace sheaf

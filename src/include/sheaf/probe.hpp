#pragma once

#include <mpi.h>

#include <cstdint>
#include <map>
#include <string>

#include "sheaf/error.hpp"
#include "sheaf/layout.hpp"

namespace sheaf {

/// What a folder offers to a writer. Each ability was tried, not looked up.
struct Probe {
  std::string mountPoint;
  std::string mountOptions;
  std::uint64_t freeBytes = 0;
  Layout layout;              ///< That a new file gets.
  std::uint64_t targets = 0;  ///< Of Lustre, which gives no more stripes unless asked to overstripe; else 0.
  std::map<std::string, std::uint64_t> pools;  ///< Lustre's pools, and how many targets each has.
  std::uint64_t alignment = 0;                 ///< What "auto" gives these ranks, with the default cluster size.
  std::uint64_t directIoAlignment = 0;         ///< 0 if there is no Direct I/O.
  bool canPreallocate = false;
  bool hasLocks = false;  ///< And, with several ranks, they reach from one to another.
  bool isShared = false;  ///< Every rank sees the same folder.
};

/// Creates, tries and removes a small file in `folder`. Throws if it cannot be written.
/// Given a store's URL, it does so with a blob, and sets only the layout's `fileSystem` and `isShared`.
Probe ProbeFolder(const std::string& folder);
/// Collective, with the same result on every rank.
Probe ProbeFolder(MPI_Comm comm, const std::string& folder);

}  // namespace sheaf

#pragma once

#include <map>
#include <string>

namespace sheaf {

/// The versions of "sheaf", "root", "mpi" and "zstd" in use. MPI need not be running.
std::map<std::string, std::string> GetVersions();

/// Does ROOT's one-time start-up, a few tenths of a second, which the first File would do otherwise.
void Initialize();

}  // namespace sheaf

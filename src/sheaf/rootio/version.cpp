#include "sheaf/version.hpp"

#include <mpi.h>
#include <zstd.h>

#include <array>

#include "sheaf/rootio/objects.hpp"

namespace sheaf {

std::map<std::string, std::string> GetVersions() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string mpi = text.data();  // What follows the first clause can name the host that built it.
  return {{"sheaf", SHEAF_VERSION},
          {"root", rootio::RootVersion()},
          {"mpi", mpi.substr(0, mpi.find_first_of(",\n"))},
          {"zstd", ZSTD_versionString()}};
}

void Initialize() { rootio::Initialize(); }

}  // namespace sheaf

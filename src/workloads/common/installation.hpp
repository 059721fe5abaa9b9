#pragma once

#include <dlfcn.h>

#include <filesystem>

#include "sheaf/base/error.hpp"
#include "sheaf/version.hpp"

namespace sheaf::workloads {

/// The libsheaf that this process has loaded. What the command loads on demand is beside it, built or installed.
inline std::filesystem::path LibraryPath() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&GetVersions), &library) == 0) throw Error("cannot tell where libsheaf is");
  return std::filesystem::canonical(library.dli_fname);
}

}  // namespace sheaf::workloads

#pragma once

#include <dlfcn.h>

#include <filesystem>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/version.hpp"

namespace sheaf::workloads {

/// The libsheaf that this process has loaded. What the command loads on demand is beside it, built or installed.
inline std::filesystem::path LibraryPath() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&GetVersions), &library) == 0) throw Error("cannot tell where libsheaf is");
  return std::filesystem::canonical(library.dli_fname);
}

/// A function of the module libsheaf-NAME.so, which stays loaded.
inline void* LoadEntry(const char* name, const char* function) {
  const auto path = LibraryPath().replace_filename(Format("libsheaf-{}.so", name));
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = module == nullptr ? nullptr : dlsym(module, function);
  if (entry == nullptr) throw Error(Format("cannot load sheaf's {} module: {}", name, dlerror()));
  return entry;
}

}  // namespace sheaf::workloads

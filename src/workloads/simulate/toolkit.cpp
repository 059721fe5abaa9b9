#include "workloads/simulate/toolkit.hpp"

#include <dlfcn.h>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "workloads/common/installation.hpp"

namespace sheaf::workloads {

const Toolkit& Toolkit::Load() {
  const auto path = LibraryPath().replace_filename("libsheaf-toolkit.so");
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = module == nullptr ? nullptr : dlsym(module, "SheafToolkit");
  if (entry == nullptr) throw Error(Format("cannot load the simulation's module: {}", dlerror()));
  return *reinterpret_cast<decltype(&SheafToolkit)>(entry)();
}

}  // namespace sheaf::workloads

#include "sheaf/rootio/frame_module.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/rootio/objects.hpp"

namespace sheaf::rootio {

const FrameModule& LoadFrameModule() {
  Initialize();
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&LoadFrameModule), &library);
  const auto path = std::filesystem::path(library.dli_fname).replace_filename("libsheaf-frame.so");
  void* loaded = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* calls = loaded == nullptr ? nullptr : dlsym(loaded, "sheaf_frame_module");
  if (calls == nullptr) {
    throw sheaf::Error(
        Format("this sheaf cannot write data frames ({}); build it on a ROOT with RDataFrame", dlerror()));
  }
  return *static_cast<const FrameModule*>(calls);
}

}  // namespace sheaf::rootio

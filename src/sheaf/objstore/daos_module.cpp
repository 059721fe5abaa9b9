// daos://: loads the store in daos/, a module of its own so that the library works where libdaos is missing.
#include <dlfcn.h>

#include "sheaf/base/format.hpp"
#include "sheaf/base/home_process.hpp"
#include "sheaf/objstore/registry.hpp"

namespace sheaf {
namespace {

StoreOpener LoadDaos() {
  void* module = dlopen("libsheaf-daos.so", RTLD_NOW | RTLD_LOCAL);
  const auto* opener = module == nullptr ? nullptr : static_cast<StoreOpener*>(dlsym(module, "sheaf_daos_opener"));
  if (opener == nullptr) {
    throw Error(
        Format("this sheaf has no DAOS support ({}); build it with -DSHEAF_WITH_DAOS=ON where the DAOS "
               "client is installed",
               dlerror()));
  }
  return *opener;
}

std::unique_ptr<Store> OpenDaosStore(const std::string& address, const StoreSettings& settings) {
  const StoreOpener open = LoadDaos();
  static const HomeProcess kFirstUser;
  if (!kFirstUser.IsHere()) {
    throw Error(Format("cannot open 'daos://{}' in a process that was forked from one that has used DAOS", address));
  }
  return open(address, settings);
}

}  // namespace

StoreKind DaosKind() {
  return {.scheme = "daos", .title = "DAOS", .form = "daos://POOL/CONTAINER/NAME", .open = OpenDaosStore, .load = [] {
            LoadDaos();
          }};
}

}  // namespace sheaf

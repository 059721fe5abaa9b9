#include "sheaf/objstore/open_store.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf {
namespace {

/// DAOS is a module, so that the library loads where libdaos is missing.
std::unique_ptr<Store> OpenDaosStore(const std::string& address, const StoreSettings& settings) {
  void* module = dlopen("libsheaf-daos.so", RTLD_NOW | RTLD_LOCAL);
  const auto* opener = module == nullptr ? nullptr : static_cast<StoreOpener*>(dlsym(module, "sheaf_daos_opener"));
  if (opener == nullptr) {
    throw Error(
        Format("this sheaf has no DAOS support ({}); build it with -DSHEAF_WITH_DAOS=ON where the DAOS "
               "client is installed",
               dlerror()));
  }
  return (*opener)(address, settings);
}

struct StoreKind {
  std::string_view scheme;
  std::string_view form;
  StoreOpener open;
};

constexpr std::array kStores{
    StoreKind{"daos", "daos://POOL/CONTAINER/NAME", OpenDaosStore},
    StoreKind{"rados", "rados://POOL/NAME", OpenRadosStore},
    StoreKind{"s3", "s3://BUCKET/NAME", OpenS3Store},
    StoreKind{"dir", "dir://PATH", OpenDirStore},
};

}  // namespace

bool IsStoreUrl(const std::string& url) { return std::ranges::count(kStores, SchemeOf(url), &StoreKind::scheme) > 0; }

std::unique_ptr<Store> OpenStore(const std::string& url, const StoreSettings& settings) {
  const auto* kind = std::ranges::find(kStores, SchemeOf(url), &StoreKind::scheme);
  if (kind == kStores.end()) {
    std::vector<std::string> forms(kStores.size());
    std::ranges::transform(kStores, forms.begin(), [](const StoreKind& known) { return std::string(known.form); });
    throw UsageError(Format("'{}' names no object store; the forms are {}", Redact(url), ListNames(forms)));
  }
  const std::string address = AddressOf(url);
  const std::string first = SplitAddress(address).first;
  const bool isPath = kind->scheme == "dir";
  if (address.empty() || (!isPath && (first.empty() || first.find('@') != std::string::npos))) {
    throw UsageError(Format("'{}' is not of the form {}", Redact(url), kind->form));
  }
  if (!settings.objectClass.empty() && kind->scheme != "daos") {
    throw UsageError(Format("option object-class is for DAOS, not for '{}'", url));
  }
  return kind->open(address, settings);
}

}  // namespace sheaf

#include "sheaf/objstore/open_store.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "sheaf/base/failure.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/storage/librados.hpp"

namespace sheaf {
namespace {

/// DAOS is a module, so that the library loads where libdaos is missing.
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
  return LoadDaos()(address, settings);
}

struct StoreKind {
  std::string_view scheme;
  std::string_view form;
  StoreOpener open;
  void (*load)() = [] {};  ///< Throws if a library that it needs is missing.
};

constexpr std::array kStores{
    StoreKind{"daos", "daos://POOL/CONTAINER/NAME", OpenDaosStore, [] { LoadDaos(); }},
    StoreKind{"rados", "rados://POOL/NAME", OpenRadosStore, [] { Librados::Get(); }},
    StoreKind{"s3", "s3://BUCKET/NAME", OpenS3Store},
    StoreKind{"dir", "dir://PATH", OpenDirStore},
};

std::string SpellStores(std::string_view StoreKind::* part, std::string_view suffix) {
  std::string text;
  for (const StoreKind& kind : kStores) {
    if (!text.empty()) text += &kind == &kStores.back() ? " or " : ", ";
    text.append(kind.*part).append(suffix);
  }
  return text;
}

}  // namespace

std::string SpellStoreSchemes() { return SpellStores(&StoreKind::scheme, "://"); }

std::string SpellStoreForms() { return SpellStores(&StoreKind::form, ""); }

std::vector<std::string> UsableSchemes() {
  std::vector<std::string> schemes;
  for (const StoreKind& kind : kStores) {
    Failure failure;
    failure.Catch(kind.load);
    if (!failure.IsSet()) schemes.emplace_back(kind.scheme);
  }
  return schemes;
}

bool IsStoreUrl(const std::string& url) { return std::ranges::count(kStores, SchemeOf(url), &StoreKind::scheme) > 0; }

std::unique_ptr<Store> OpenStore(const std::string& url, const StoreSettings& settings) {
  const auto* kind = std::ranges::find(kStores, SchemeOf(url), &StoreKind::scheme);
  if (kind == kStores.end()) {
    throw UsageError(Format("'{}' names no object store; the forms are {}", Redact(url), SpellStoreForms()));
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

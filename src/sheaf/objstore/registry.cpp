#include "sheaf/objstore/registry.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf {
namespace {

std::string SpellStores(std::string_view StoreKind::* part, std::string_view suffix) {
  std::string text;
  for (const StoreKind& kind : Stores()) {
    if (!text.empty()) text += &kind == &Stores().back() ? " or " : ", ";
    text.append(kind.*part).append(suffix);
  }
  return text;
}

}  // namespace

const std::vector<StoreKind>& Stores() {
#define SHEAF_CALL(Function) Function(),
  static const std::vector<StoreKind> kKinds{SHEAF_STORES(SHEAF_CALL)};
#undef SHEAF_CALL
  return kKinds;
}

const StoreKind* FindStore(std::string_view scheme) {
  const auto found = std::ranges::find(Stores(), scheme, &StoreKind::scheme);
  return found == Stores().end() ? nullptr : &*found;
}

std::string SpellStoreSchemes() { return SpellStores(&StoreKind::scheme, "://"); }

std::string SpellStoreForms() { return SpellStores(&StoreKind::form, ""); }

bool IsStoreUrl(const std::string& url) { return FindStore(SchemeOf(url)) != nullptr; }

void CheckStoreUrl(const std::string& url) {
  const StoreKind* kind = FindStore(SchemeOf(url));
  if (kind == nullptr) {
    throw UsageError(Format("'{}' names no object store; the forms are {}", Redact(url), SpellStoreForms()));
  }
  const std::string address = AddressOf(url);
  const bool hasSecret = AddressOf(Redact(url)) != address;
  if (address.empty() || hasSecret || (!kind->isFolder && SplitAddress(address).first.empty())) {
    throw UsageError(Format("'{}' is not of the form {}{}", Redact(url), kind->form,
                            hasSecret ? ", which takes no user, password or query" : ""));
  }
}

std::unique_ptr<Store> OpenStore(const std::string& url, const StoreSettings& settings) {
  CheckStoreUrl(url);
  return FindStore(SchemeOf(url))->open(AddressOf(url), settings);
}

}  // namespace sheaf

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sheaf/objstore/store.hpp"

namespace sheaf {

/// The schemes whose libraries load here.
std::vector<std::string> UsableSchemes();
/// For messages: "daos://, ... or dir://", and the same with the whole form of each URL.
std::string SpellStoreSchemes();
std::string SpellStoreForms();
bool IsStoreUrl(const std::string& url);
/// Throws UsageError, listing the forms, unless `url` names a store.
std::unique_ptr<Store> OpenStore(const std::string& url, const StoreSettings& settings = {});

// One file each. A new store also takes a row in open_store.cpp.
std::unique_ptr<Store> OpenDirStore(const std::string& address, const StoreSettings& settings);
std::unique_ptr<Store> OpenRadosStore(const std::string& address, const StoreSettings& settings);
std::unique_ptr<Store> OpenS3Store(const std::string& address, const StoreSettings& settings);

}  // namespace sheaf

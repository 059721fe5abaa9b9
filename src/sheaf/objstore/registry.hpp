#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sheaf/objstore/store.hpp"

namespace sheaf {

/// All that the rest of sheaf, the harness and the manual know of a store.
struct StoreKind {
  std::string_view scheme;
  std::string_view title;
  std::string_view form;
  StoreOpener open = nullptr;
  void (*load)() = [] {};  ///< Throws if a library that it needs is missing.
  bool isFolder = false;   ///< Its address is a path.
};

// A line for each store, in the order of help and messages. Its own file defines the function.
// clang-format off
#define SHEAF_STORES(EACH) \
  EACH(DirKind) \
  EACH(DaosKind) \
  EACH(RadosKind) \
  EACH(S3Kind) \
  /* The end. */
// clang-format on
#define SHEAF_DECLARE(Function) StoreKind Function();
SHEAF_STORES(SHEAF_DECLARE)
#undef SHEAF_DECLARE

const std::vector<StoreKind>& Stores();
/// Null if no store has this scheme.
const StoreKind* FindStore(std::string_view scheme);
/// For messages: "dir://, ... or s3://", and the same with the whole form of each URL.
std::string SpellStoreSchemes();
std::string SpellStoreForms();
bool IsStoreUrl(const std::string& url);
/// Throws UsageError, listing the forms, unless `url` names a store and holds no secret.
void CheckStoreUrl(const std::string& url);
/// Checks the URL first.
std::unique_ptr<Store> OpenStore(const std::string& url, const StoreSettings& settings = {});

}  // namespace sheaf

#include "sheaf/read_options.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/cache/inventory.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/read/opener.hpp"
#include "sheaf/read/option_table.hpp"

namespace sheaf {

void ReadOptions::Set(std::string_view key, std::string_view text) { settings::Set(TableOf(*this), key, text); }

void ReadOptions::Check() const {
  ReadOptions copy = *this;
  settings::Check(TableOf(copy));
  RequireNoNul(cache, "the cache");
  RequireNoNul(trace, "the trace");
  if (cache.empty()) {
    for (const settings::Option& option : ChangedOptions(*this)) {
      if (option.Has(settings::kForCache)) throw UsageError(Format("option {} needs the option cache", option.Flag()));
    }
    return;
  }
  if (!IsStoreUrl(CacheUrl(cache))) {
    throw UsageError(Format("option cache: '{}' is neither a folder nor a {} URL", Redact(cache), SpellStoreSchemes()));
  }
  CheckStoreUrl(CacheUrl(cache));
  if (cacheKind == "journal" && SchemeOf(CacheUrl(cache)) != "dir") {
    throw UsageError(Format("option cache: a journal needs a folder, and '{}' is none", Redact(cache)));
  }
}

}  // namespace sheaf

#include "sheaf/write/opening.hpp"

#include <algorithm>
#include <array>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/open_store.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/settings/table.hpp"
#include "sheaf/write/budget.hpp"

namespace sheaf {
namespace {

using Keys = std::span<const std::string_view>;

constexpr auto kFileOptions = std::to_array<std::string_view>(
    {"strategy", "local_lock", "alignment", "direct_io", "preallocate", "buffer_size", "stripe_count", "stripe_size",
     "object_size", "pool", "overstripe", "components", "sync_interval", "lock_dir", "max_key_size"});
constexpr auto kStoreOptions =
    std::to_array<std::string_view>({"mapping", "coalesce", "vector_writes", "queue", "splice_size", "object_class"});

std::vector<std::string> DescribeRequest(const std::string& path, const WriteOptions& options) {
  std::vector<std::string> lines{Format("ROOT {}", rootio::RootVersion()), Format("output '{}'", path)};
  for (const auto& setting : options.List()) {
    lines.push_back(Format("{} = {}", setting.key, settings::ToText(setting.value)));
  }
  return lines;
}

/// An option that would have no effect is refused, never ignored.
void RequireDefaults(const WriteOptions& options, Keys keys, const char* purpose, const std::string& output) {
  for (const std::string& key : settings::ChangedKeys(options)) {
    if (std::ranges::count(keys, key) == 0) continue;
    throw UsageError(Format("option {} is for {}, and '{}' is none", settings::FlagOf(key), purpose, Redact(output)));
  }
}

}  // namespace

Opening OpenTogether(Group& group, const std::string& output, WriteOptions options, Failure& failure) {
  rootio::Initialize();
  const bool isStore = !SchemeOf(output).empty();
  if (isStore && options.strategy == "local" && group.Size() == 1) options.strategy = "auto";
  if (!isStore && options.strategy == "auto") {
    options.strategy = group.UsesMpi() && options.localLock == "none" ? "send-metadata" : "local";
  }
  if (options.codec == "auto") {
    options.codec = options.compression == 0 || options.compression / 100 == 5 ? "adaptive" : "stock";
  }
  if (!options.onWarning) options.onWarning = PrintWarning;
  group.Together([&] {
    options.Check();
    if (!isStore) RequireDefaults(options, kStoreOptions, "object stores", output);
    if (IsStoreUrl(output)) RequireDefaults(options, kFileOptions, "files", output);
  });
  group.RequireEqual("what to write", DescribeRequest(Redact(output), options));
  group.SetMaxMessageSize(options.maxMessageSize);

  FitToBudget(options);
  Opening opening;
  opening.options = std::move(options);
  (isStore ? OpenStoreDestination : OpenFileDestination)(group, output, opening, failure);
  return opening;
}

}  // namespace sheaf

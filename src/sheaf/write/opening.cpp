#include "sheaf/write/opening.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/write/budget.hpp"
#include "sheaf/write/option_table.hpp"

namespace sheaf {
namespace {

std::vector<std::string> DescribeRequest(const std::string& path, const WriteOptions& options) {
  std::vector<std::string> lines{Format("ROOT {}", rootio::RootVersion()), Format("output '{}'", path)};
  for (const auto& option : ListOptions(options)) lines.push_back(Format("{} = {}", option.key, option.Text()));
  return lines;
}

/// An option that would have no effect is refused, never ignored.
void RequireEffect(const WriteOptions& options, const std::string& output) {
  const std::string scheme = SchemeOf(output);
  for (const settings::Option& option : ChangedOptions(options)) {
    const auto refuse = [&](std::string_view purpose) {
      throw UsageError(Format("option {} is for {}, and '{}' is none", option.Flag(), purpose, Redact(output)));
    };
    if (option.Has(settings::kForStores) && scheme.empty()) refuse("object stores");
    if (!IsStoreUrl(output)) continue;
    if (option.Has(settings::kForFiles)) refuse("files");
    if (const StoreKind* only = FindStore(option.onlyOn); only != nullptr && only->scheme != scheme)
      refuse(only->title);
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
    RequireEffect(options, output);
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

#include "sheaf/write/opening.hpp"

#include <algorithm>
#include <array>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/write/budget.hpp"
#include "sheaf/write/charter.hpp"
#include "sheaf/write/option_table.hpp"
#include "sheaf/write/server_destination.hpp"
#include "sheaf/write/tuned_settings.hpp"

namespace sheaf {
namespace {

std::vector<std::string> DescribeRequest(const std::string& path, const WriteOptions& options) {
  std::vector<std::string> lines{Format("ROOT {}", rootio::RootVersion()), Format("output '{}'", path)};
  for (const auto& option : ListOptions(options)) lines.push_back(Format("{} = {}", option.key, option.Text()));
  return lines;
}

/// Of the options for files.
constexpr std::array<std::string_view, 5> kAlsoOnServers{"strategy", "alignment", "buffer_size", "sync_interval",
                                                         "max_key_size"};

/// An option that would have no effect is refused, never ignored.
void RequireEffect(const WriteOptions& options, const std::string& output) {
  const std::string scheme = SchemeOf(output);
  for (const settings::Option& option : ChangedOptions(options)) {
    const auto refuse = [&](std::string_view purpose) {
      throw UsageError(Format("option {} is for {}, and '{}' is none", option.Flag(), purpose, Redact(output)));
    };
    if (option.Has(settings::kForStores) && (scheme.empty() || IsXRootDUrl(output))) refuse("object stores");
    if (option.Has(settings::kForFiles) && IsXRootDUrl(output) && std::ranges::count(kAlsoOnServers, option.key) == 0) {
      refuse("files on a file system");
    }
    if (!IsStoreUrl(output)) continue;
    if (option.Has(settings::kForFiles)) refuse("files");
    if (const StoreKind* only = FindStore(option.onlyOn); only != nullptr && only->scheme != scheme)
      refuse(only->title);
  }
}

}  // namespace

Opening OpenTogether(Group& group, const std::string& output, WriteOptions options, Failure& failure,
                     const OpenDestination& open) {
  rootio::InitializeUnlessDeferred();
  Opening opening;
  opening.charter = MakeCharter(options);
  const bool isUrl = !SchemeOf(output).empty();
  if (isUrl && options.strategy == "local" && group.Size() == 1) options.strategy = "auto";
  if (options.codec == "auto") {
    options.codec = options.compression == 0 || options.compression / 100 == 5 ? "adaptive" : "stock";
  }
  if (!options.onWarning) options.onWarning = PrintWarning;
  group.Together([&] {
    options.Check();
    if (isUrl && !IsStoreUrl(output) && !IsXRootDUrl(output)) {
      throw UsageError(Format("cannot write '{}': an output is a path, or of the form root://HOST//PATH, {}",
                              Redact(output), SpellStoreForms()));
    }
    RequireEffect(options, output);
    if (options.resume && options.inputs.empty()) throw UsageError("only a SharedFile can be resumed, not a File");
    if (options.resume && !SchemeOf(output).empty()) {
      throw UsageError(Format("only a file can be resumed, and '{}' is none", Redact(output)));
    }
  });
  group.RequireEqual("what to write", DescribeRequest(Redact(output), options));
  group.SetMaxMessageSize(options.maxMessageSize);

  FitToBudget(options);
  opening.options = std::move(options);
  if (open) {
    open(group, opening, failure);
  } else if (IsXRootDUrl(output)) {
    OpenServerDestination(group, output, opening, failure);
  } else if (isUrl) {
    OpenStoreDestination(group, output, opening, failure);
  } else {
    OpenTuned(group, output, WriteOptions(opening.options), [&](WriteOptions tuned) {
      opening = {.options = std::move(tuned), .charter = std::move(opening.charter)};
      OpenFileDestination(group, output, opening, failure);
    });
  }
  return opening;
}

Head AgreeOnHead(const Group& group, const std::string& name, std::uint32_t compression) {
  Head head;
  head.name = StoredFileName(name);
  const Uuid uuid = RandomUuid();
  std::ranges::copy(group.Broadcast(Bytes(uuid.data(), uuid.size())), head.uuid.begin());
  head.compression = compression;
  head.length = EncodeHead(head).size();
  return head;
}

}  // namespace sheaf

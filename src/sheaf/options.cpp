#include "sheaf/options.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "sheaf/base/text.hpp"
#include "sheaf/placement/registry.hpp"
#include "sheaf/storage/input_file.hpp"

namespace sheaf {
namespace {

using Value = decltype(WriteOptions::Setting::value);

/// One row of the table that serves the command line, settings files, result records and the comparison of ranks.
struct Row {
  std::string key;
  std::string valueName;
  std::string help;
  std::function<void(std::string_view)> set;
  std::function<Value()> get;
  std::function<void()> check = [] {};
};

void CheckRange(std::uint64_t size, std::uint64_t least, std::uint64_t most) {
  if (size < least || size > most) {
    throw UsageError(std::format("{} is outside the allowed range, {} to {}", FormatSize(size), FormatSize(least),
                                 FormatSize(most)));
  }
}

Row Size(std::string key, std::string help, std::uint64_t& size, std::uint64_t least, std::uint64_t most) {
  return {std::move(key),
          "SIZE",
          std::move(help),
          [&size](std::string_view text) { size = ParseSize(text); },
          [&size] { return Value(static_cast<std::int64_t>(size)); },
          [&size, least, most] { CheckRange(size, least, most); }};
}

Row AutoSize(std::string key, std::string help, std::optional<std::uint64_t>& size, std::uint64_t least,
             std::uint64_t most) {
  return {std::move(key),
          "SIZE",
          std::move(help),
          [&size](std::string_view text) {
            size = Normalize(text) == "auto" ? std::nullopt : std::optional(ParseSize(text));
          },
          [&size] { return size ? Value(static_cast<std::int64_t>(*size)) : Value(); },
          [&size, least, most] { CheckRange(size.value_or(least), least, most); }};
}

Row Switch(std::string key, std::string help, bool& isOn) {
  const auto set = [&isOn](std::string_view text) {
    const std::string word = Normalize(text);
    isOn = word == "true" || word == "yes" || word == "on" || word == "1";
    if (!isOn && word != "false" && word != "no" && word != "off" && word != "0") {
      throw UsageError(std::format("'{}' is neither true nor false", text));
    }
  };
  return {std::move(key), "", std::move(help), set, [&isOn] { return Value(isOn); }};
}

Row Choice(std::string key, const std::string& help, std::string& word, const std::vector<std::string>& words) {
  return {std::move(key),
          "NAME",
          std::format("{}: {}", help, ListNames(words)),
          [&word](std::string_view text) { word = Normalize(text); },
          [&word] { return Value(word); },
          [&word, words] {
            if (std::ranges::count(words, word) == 0) {
              throw UsageError(std::format("'{}' is not one of {}", word, ListNames(words)));
            }
          }};
}

Row Text(std::string key, std::string valueName, std::string help, std::string& text) {
  return {std::move(key), std::move(valueName), std::move(help), [&text](std::string_view given) { text = given; },
          [&text] { return text.empty() ? Value() : Value(text); }};
}

Row Compression(std::uint32_t& number) {
  static const std::string kAllowed =
      "use none, or zstd, lz4, zlib or lzma with a level from 1 to 9, as in zstd:5 or 505";
  const auto set = [&number](std::string_view text) {
    static const std::map<std::string, std::int64_t> kDefaults{
        {"none", 0}, {"zlib", 101}, {"lzma", 207}, {"lz4", 404}, {"zstd", 505}};
    const std::string word = Normalize(text);
    const std::size_t colon = word.find(':');
    std::optional<std::int64_t> value = ParseInteger(word);
    if (const auto known = kDefaults.find(word.substr(0, colon)); known != kDefaults.end()) {
      const auto level = colon == std::string::npos ? known->second % 100 : ParseInteger(word.substr(colon + 1));
      if (level && *level >= 0 && *level <= 9) value = (known->second / 100 * 100) + *level;
    }
    if (!value || *value < 0 || *value > 999) throw UsageError(std::format("'{}' is not known; {}", text, kAllowed));
    number = *value % 100 == 0 && *value <= 500 ? 0 : *value;  // Level 0 of any algorithm.
  };
  const auto check = [&number] {
    const std::uint32_t algorithm = number / 100;
    const bool isKnown = algorithm == 1 || algorithm == 2 || algorithm == 4 || algorithm == 5;
    if (number != 0 && (!isKnown || number % 100 < 1 || number % 100 > 9)) {
      throw UsageError(std::format("{} is not known; {}", number, kAllowed));
    }
  };
  return {"compression",
          "SETTING",
          "ROOT's number such as 505, or zstd:5, lz4:4, zlib:1, lzma:7, none",
          set,
          [&number] { return Value(std::int64_t{number}); },
          check};
}

Row StripeCount(std::optional<std::int64_t>& count) {
  static constexpr std::int64_t kMost = 2000;  // Lustre's LOV_MAX_STRIPE_COUNT.
  const auto set = [&count](std::string_view text) {
    count = ParseInteger(text);
    if (!count && Normalize(text) != "auto") throw UsageError(std::format("'{}' is not a whole number", text));
  };
  const auto check = [&count] {
    if (count && *count != -1 && (*count < 1 || *count > kMost)) {
      throw UsageError(std::format("{} is outside the allowed range, 1 to {}, or -1 for all", *count, kMost));
    }
  };
  return {"stripe_count",
          "N",
          "Lustre targets (-1 for all) or CephFS objects to stripe over",
          set,
          [&count] { return count ? Value(*count) : Value(); },
          check};
}

Row SyncInterval(std::optional<double>& seconds) {
  static constexpr double kDay = 86400;
  const auto set = [&seconds](std::string_view text) {
    std::string word = Normalize(text);
    if (word.ends_with('s')) word.pop_back();
    seconds = word == "cluster" ? 0.0 : ParseReal(word);
    if (!seconds && word != "commit") throw UsageError(std::format("'{}' is not seconds, cluster or commit", text));
  };
  const auto check = [&seconds] {
    if (seconds && (std::isnan(*seconds) || *seconds < 0 || *seconds > kDay)) {
      throw UsageError(std::format("{} is outside the allowed range, 0 to {} seconds", *seconds, kDay));
    }
  };
  return {"sync_interval",
          "WHEN",
          "Sync every so many seconds, after each 'cluster', or at 'commit' only (default)",
          set,
          [&seconds] { return seconds ? Value(*seconds) : Value(); },
          check};
}

std::vector<Row> Table(WriteOptions& options) {
  std::vector<std::string> strategies{"auto"};
  for (const StrategyKind& kind : kStrategies) strategies.emplace_back(kind.name);
  return {
      Choice("strategy", "Who reserves and writes", options.strategy, strategies),
      Choice("local_lock", "What the strategy local locks", options.localLock, {"none", "cluster", "page"}),
      AutoSize("alignment", "Pad clusters to a multiple of this; auto (default) follows the file system",
               options.alignment, 1, 512 * kMiB),
      Switch("direct_io", "Bypass the page cache", options.directIo),
      Switch("preallocate", "Allocate each cluster's space before writing it", options.preallocate),
      Size("buffer_size", "Each writer's staging buffer", options.bufferSize, 4 * kKiB, 4 * kGiB),
      StripeCount(options.striping.count),
      AutoSize("stripe_size", "Bytes per stripe (Lustre, CephFS)", options.striping.size, 64 * kKiB, 4 * kGiB),
      AutoSize("object_size", "Bytes per object (CephFS)", options.striping.objectSize, 64 * kKiB, 4 * kGiB),
      Text("pool", "NAME", "Pool that stores the file (Lustre, CephFS)", options.striping.pool),
      Compression(options.compression),
      Choice("codec", "How pages are compressed", options.codec, {"stock"}),
      Size("cluster_size", "Target size of a compressed cluster", options.clusterSize, 256, 64 * kGiB),
      Size("page_size", "Most bytes in a page before compression", options.pageSize, 64, 512 * kMiB),
      Switch("same_page_merging", "Store equal pages of a cluster once", options.samePageMerging),
      SyncInterval(options.syncInterval),
      Text("lock_dir", "DIR", "Shared folder for the side file of lock-file", options.lockDir),
      Size("max_key_size", "Limit of a TFile key, for tests", options.maxKeySize, kKiB, kGiB),
      Size("max_message_size", "Limit of an MPI message, for tests", options.maxMessageSize, 64, (2 * kGiB) - 1),
  };
}

/// Runs a row's step, and names the option in what it throws.
void ForOption(std::string key, const std::function<void()>& step) {
  try {
    step();
  } catch (const UsageError& error) {
    std::ranges::replace(key, '_', '-');
    throw UsageError(std::format("option {}: {}", key, error.what()));
  }
}

nlohmann::json ReadSettings(const std::string& path) {
  const auto file = OpenInput(path);
  if (file->Size() > 16 * kMiB) throw UsageError("it is too large for a settings file");
  nlohmann::json document;
  try {
    document = nlohmann::json::parse(file->Read({.offset = 0, .length = file->Size()}), nullptr, true, true);
  } catch (const nlohmann::json::parse_error& error) {
    throw UsageError(std::format("it is not valid JSON, at byte {}", error.byte));
  }
  if (!document.is_object() || !document.contains("settings") || !document["settings"].is_object()) {
    throw UsageError(R"(it must hold an object like {"schema_version": 1, "settings": {"strategy": "one-sided"}})");
  }
  if (document.value("schema_version", nlohmann::json(1)) != 1) {
    throw UsageError(
        std::format("it has schema_version {}, and this sheaf reads 1", document["schema_version"].dump()));
  }
  return document["settings"];
}

}  // namespace

void WriteOptions::Set(std::string_view key, std::string_view text) {
  std::string wanted = Normalize(key);
  std::ranges::replace(wanted, '-', '_');
  std::vector<std::string> keys;
  for (const Row& row : Table(*this)) {
    keys.push_back(row.key);
    if (row.key != wanted) continue;
    ForOption(row.key, [&] {
      row.set(text);
      row.check();
    });
    return;
  }
  throw UsageError(std::format("there is no option '{}'; the options are {}", key, ListNames(keys)));
}

void WriteOptions::Load(const std::string& path) {
  try {
    const nlohmann::json settings = ReadSettings(path);
    for (const auto& [key, value] : settings.items()) {
      if (!value.is_null()) Set(key, value.is_string() ? value.get<std::string>() : value.dump());
    }
  } catch (const Error& error) {
    throw UsageError(std::format("settings file '{}': {}", path, error.what()));
  }
}

void WriteOptions::Check() const {
  WriteOptions copy = *this;
  for (const Row& row : Table(copy)) ForOption(row.key, row.check);
  if (localLock != "none" && strategy != "local" && strategy != "auto") {
    throw UsageError(std::format("option local-lock is for the strategy local, not for {}", strategy));
  }
}

std::vector<WriteOptions::Setting> WriteOptions::List() const {
  WriteOptions copy = *this;
  std::vector<Setting> settings;
  for (const Row& row : Table(copy)) {
    settings.push_back({.key = row.key, .valueName = row.valueName, .help = row.help, .value = row.get()});
  }
  return settings;
}

}  // namespace sheaf

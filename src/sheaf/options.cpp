#include "sheaf/options.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/placement/registry.hpp"
#include "sheaf/settings/table.hpp"
#include "sheaf/storage/input_file.hpp"
#include "sheaf/storage/striping.hpp"

namespace sheaf {
namespace {

using settings::Row;
using settings::Value;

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
    if (!value || *value < 0 || *value > 999) throw UsageError(Format("'{}' is not known; {}", text, kAllowed));
    number = *value % 100 == 0 && *value <= 500 ? 0 : *value;  // Level 0 of any algorithm.
  };
  const auto check = [&number] {
    const std::uint32_t algorithm = number / 100;
    const bool isKnown = algorithm == 1 || algorithm == 2 || algorithm == 4 || algorithm == 5;
    if (number != 0 && (!isKnown || number % 100 < 1 || number % 100 > 9)) {
      throw UsageError(Format("{} is not known; {}", number, kAllowed));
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
  const auto set = [&count](std::string_view text) {
    count = ParseInteger(text);
    if (!count && Normalize(text) != "auto") throw UsageError(Format("'{}' is not a whole number", text));
  };
  const auto check = [&count] {
    if (count && *count != -1 && (*count < 1 || *count > kMostStripes)) {
      throw UsageError(Format("{} is outside the allowed range, 1 to {}, or -1 for all", *count, kMostStripes));
    }
  };
  return {"stripe_count",
          "N",
          "Lustre targets (-1 for all) or CephFS objects to stripe over",
          set,
          [&count] { return count ? Value(*count) : Value(); },
          check};
}

Row Components(Striping& striping) {
  Row row = settings::Text("components", "END:COUNT[:SIZE],...", "A progressive Lustre layout, such as 64MiB:1,eof:8",
                           striping.components);
  row.check = [&striping] {
    ComponentsOf(striping);
    if (striping.count && !striping.components.empty())
      throw UsageError("they have their counts; leave out stripe-count");
  };
  return row;
}

Row SyncInterval(std::optional<double>& seconds) {
  static constexpr double kDay = 86400;
  const auto set = [&seconds](std::string_view text) {
    std::string word = Normalize(text);
    if (word.ends_with('s')) word.pop_back();
    seconds = word == "cluster" ? 0.0 : ParseReal(word);
    if (!seconds && word != "commit") throw UsageError(Format("'{}' is not seconds, cluster or commit", text));
  };
  const auto check = [&seconds] {
    if (seconds && (std::isnan(*seconds) || *seconds < 0 || *seconds > kDay)) {
      throw UsageError(Format("{} is outside the allowed range, 0 to {} seconds", *seconds, kDay));
    }
  };
  return {"sync_interval",
          "WHEN",
          "Sync every so many seconds, after each 'cluster', or at 'commit' only (default)",
          set,
          [&seconds] { return seconds ? Value(*seconds) : Value(); },
          check};
}

settings::Table TableOf(WriteOptions& options) {
  using namespace settings;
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
      Switch("write_behind", "Write a cluster while the next is filled", options.writeBehind),
      AutoSize("memory_budget", "The most that a writer's pages and buffers take; auto (default) follows cluster-size",
               options.memoryBudget, kMiB, 1024 * kGiB),
      StripeCount(options.striping.count),
      AutoSize("stripe_size", "Bytes per stripe (Lustre, CephFS)", options.striping.size, 64 * kKiB, 4 * kGiB),
      AutoSize("object_size", "Bytes per object (CephFS)", options.striping.objectSize, 64 * kKiB, 4 * kGiB),
      Text("pool", "NAME", "Pool that stores the file (Lustre, CephFS)", options.striping.pool),
      Switch("overstripe", "Let a Lustre target hold several stripes, so that the count may exceed the targets",
             options.striping.overstripe),
      Components(options.striping),
      Compression(options.compression),
      Choice("codec", "How pages are made; auto is adaptive unless the algorithm is not zstd", options.codec,
             {"auto", "stock", "adaptive"}),
      Size("cluster_size", "Target size of a compressed cluster", options.clusterSize, 256, 64 * kGiB),
      Size("page_size", "Most bytes in a page before compression", options.pageSize, 64, 512 * kMiB),
      Switch("same_page_merging", "Store equal pages of a cluster once", options.samePageMerging),
      SyncInterval(options.syncInterval),
      Text("lock_dir", "DIR", "Shared folder for the side file of lock-file", options.lockDir),
      Choice("mapping", "How pages become a store's objects", options.mapping, {"locality", "page"}),
      Switch("coalesce", "Send a column's values to a store in one request", options.coalesce),
      Switch("vector_writes", "Have all of a cluster's requests to a store in flight together", options.vectorWrites),
      QueueChoice(options.queue),
      Size("splice_size", "Store a column's pages in values of up to this size; 0 is off", options.spliceSize, 0,
           16 * kMiB),
      Text("object_class", "NAME", "DAOS's class for objects of pages, such as SX", options.objectClass),
      Size("max_key_size", "Limit of a TFile key, for tests", options.maxKeySize, kKiB, kGiB),
      Size("max_message_size", "Limit of an MPI message, for tests", options.maxMessageSize, 64, (2 * kGiB) - 1),
  };
}

nlohmann::json ReadSettings(const std::string& path) {
  const auto file = OpenInput(path);
  if (file->Size() > 16 * kMiB) throw UsageError("it is too large for a settings file");
  nlohmann::json document;
  try {
    document = nlohmann::json::parse(file->Read({.offset = 0, .length = file->Size()}), nullptr, true, true);
  } catch (const nlohmann::json::parse_error& error) {
    throw UsageError(Format("it is not valid JSON, at byte {}", error.byte));
  }
  if (!document.is_object() || !document.contains("settings") || !document["settings"].is_object()) {
    throw UsageError(R"(it must hold an object like {"schema_version": 1, "settings": {"strategy": "one-sided"}})");
  }
  if (document.value("schema_version", nlohmann::json(1)) != 1) {
    throw UsageError(Format("it has schema_version {}, and this sheaf reads 1", document["schema_version"].dump()));
  }
  return document["settings"];
}

}  // namespace

void WriteOptions::Set(std::string_view key, std::string_view text) { settings::Set(TableOf(*this), key, text); }

void WriteOptions::Load(const std::string& path) {
  try {
    const nlohmann::json settings = ReadSettings(path);
    for (const auto& [key, value] : settings.items()) {
      if (!value.is_null()) Set(key, value.is_string() ? value.get<std::string>() : value.dump());
    }
  } catch (const Error& error) {
    throw UsageError(Format("settings file '{}': {}", path, error.what()));
  }
}

void WriteOptions::Check() const {
  WriteOptions copy = *this;
  settings::Check(TableOf(copy));
  if (codec == "adaptive" && compression != 0 && compression / 100 != 5) {
    throw UsageError(Format("option codec: adaptive writes zstd, and the compression is {}", compression));
  }
  if (memoryBudget && *memoryBudget < 2 * bufferSize) {
    throw UsageError(Format("option memory-budget: {} is too little; it must be {}, twice the buffer size, or more",
                            FormatSize(*memoryBudget), FormatSize(2 * bufferSize)));
  }
  if (striping.overstripe && !striping.count && striping.components.empty()) {
    throw UsageError("option overstripe needs stripe-count or components");
  }
  if (localLock != "none" && strategy != "local" && strategy != "auto") {
    throw UsageError(Format("option local-lock is for the strategy local, not for {}", strategy));
  }
}

std::vector<WriteOptions::Setting> WriteOptions::List() const {
  WriteOptions copy = *this;
  return settings::List(TableOf(copy));
}

}  // namespace sheaf

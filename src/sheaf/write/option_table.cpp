#include "sheaf/write/option_table.hpp"

#include <cmath>
#include <map>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/placement/registry.hpp"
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
  return {{.key = "compression",
           .type = "compression",
           .valueName = "SETTING",
           .help = "How pages are compressed: zstd:5, lz4:4, zlib:1, lzma:7, none, or ROOT's number such as 505"},
          set,
          [&number] { return Value(std::int64_t{number}); },
          check};
}

Row DirectIo(AutoSwitch& value) {
  const auto set = [&value](std::string_view text) {
    bool isOn = false;
    const bool isAuto = Normalize(text) == "auto";
    if (!isAuto) settings::Switch({}, {}, isOn).set(text);
    value = isAuto ? AutoSwitch() : AutoSwitch(isOn);
  };
  return {{.key = "direct_io",
           .type = "switch",
           .help = "Bypass the page cache; auto is off, unless the folder's settings say otherwise",
           .choices = {"auto"}},
          set,
          [&value] { return value.IsAuto() ? Value() : Value(static_cast<bool>(value)); }};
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
  return {{.key = "stripe_count",
           .type = "integer",
           .valueName = "N",
           .help = "How many Lustre OSTs (-1 for all) or CephFS objects a file is spread over",
           .choices = {"auto"},
           .least = -1,
           .most = kMostStripes},
          set,
          [&count] { return count ? Value(*count) : Value(); },
          check};
}

Row Components(Striping& striping) {
  Row row = settings::Text("components", "END:COUNT[:SIZE],...", "A progressive Lustre layout, such as 64MiB:1,eof:8",
                           striping.components);
  row.option.type = "components";
  row.check = [&striping] {
    ComponentsOf(striping);
    if (striping.count && !striping.components.empty())
      throw UsageError("they have their counts; leave out stripe-count");
  };
  return row;
}

/// The first of the option's choices leaves it unset, and a second stands for 0.
Row Interval(settings::Option option, std::optional<double>& seconds) {
  static constexpr std::int64_t kDay = 86400;
  const auto set = [&seconds, words = option.choices](std::string_view text) {
    std::string word = Normalize(text);
    if (word.ends_with('s')) word.pop_back();
    seconds = words.size() > 1 && word == words[1] ? 0.0 : ParseReal(word);
    if (!seconds && word != words[0]) {
      throw UsageError(Format("'{}' is not seconds{} or {}", text, words.size() > 1 ? ", " + words[1] : "", words[0]));
    }
  };
  const auto check = [&seconds, takesZero = option.choices.size() > 1] {
    if (seconds && (std::isnan(*seconds) || *seconds < 0 || *seconds > kDay || (*seconds == 0 && !takesZero))) {
      throw UsageError(
          Format("{} is outside the allowed range, {}0 to {} seconds", *seconds, takesZero ? "" : "above ", kDay));
    }
  };
  option.type = "seconds";
  option.valueName = "WHEN";
  option.least = 0;
  option.most = kDay;
  return {std::move(option), set, [&seconds] { return seconds ? Value(*seconds) : Value(); }, check};
}

}  // namespace

settings::Table TableOf(WriteOptions& options) {
  using namespace settings;
  constexpr unsigned kStripes = kForFiles | kAffectsLayout | kSetsStripes;
  std::vector<std::string> strategies{"auto"};
  for (const StrategyKind& kind : Strategies()) strategies.emplace_back(kind.name);
  return {
      Choice("strategy", "Who reserves a cluster's place in the file, and who writes it", options.strategy, strategies)
          .With(kForFiles),
      Choice("local_lock", "What the strategy local writes under a lock", options.localLock,
             {"none", "cluster", "page"})
          .With(kForFiles),
      AutoSize("alignment", "Pad clusters to a multiple of this; auto follows the file system", options.alignment, 1,
               512 * kMiB)
          .With(kForFiles | kAffectsLayout),
      DirectIo(options.directIo).With(kForFiles),
      Switch("preallocate", "Allocate each cluster's space before writing it", options.preallocate).With(kForFiles),
      Size("buffer_size", "The most that one system call writes", options.bufferSize, 4 * kKiB, 4 * kGiB)
          .With(kForFiles),
      Switch("write_behind", "Write a cluster while the next is filled", options.writeBehind),
      AutoSize("memory_budget", "The most that a writer's pages and buffers take; auto follows the cluster size",
               options.memoryBudget, kMiB, 1024 * kGiB),
      StripeCount(options.striping.count).With(kStripes),
      AutoSize("stripe_size", "Bytes in a stripe (Lustre, CephFS)", options.striping.size, 64 * kKiB, 4 * kGiB)
          .With(kStripes),
      AutoSize("object_size", "Bytes in an object (CephFS)", options.striping.objectSize, 64 * kKiB, 4 * kGiB)
          .With(kForFiles | kNotTuned),
      Text("pool", "NAME", "The pool that stores the file (Lustre, CephFS)", options.striping.pool)
          .With(kForFiles | kNotTuned),
      Switch("overstripe", "Let a Lustre OST hold several stripes, so that the count may exceed the OSTs",
             options.striping.overstripe)
          .With(kStripes, "lustre"),
      Components(options.striping).With(kStripes, "lustre"),
      Compression(options.compression).With(kShapesPages),
      Choice("codec",
             "Whose code compresses pages, ROOT's (stock) or sheaf's (adaptive); auto is sheaf's for zstd and none",
             options.codec, {"auto", "stock", "adaptive"})
          .With(kShapesPages),
      AutoCount("seal_threads", "N",
                "How many threads compress one writer's pages; auto follows ROOT's implicit multithreading",
                options.sealThreads, 1024)
          .With(kNotTuned),
      Size("cluster_size", "The size to aim at for a compressed cluster", options.clusterSize, 256, 64 * kGiB)
          .With(kShapesPages),
      Size("page_size", "The most bytes in a page before compression", options.pageSize, 64, 512 * kMiB)
          .With(kShapesPages),
      Switch("same_page_merging", "Store equal pages of a cluster once", options.samePageMerging).With(kNotTuned),
      Choice("schemas",
             "Whether all writers of a dataset have the same fields, or zeros fill in what some lack; copy also takes "
             "common",
             options.schemas, {"same", "union"})
          .With(kNotTuned),
      Interval({.key = "flush_interval",
                .help = "End the open clusters and sync every so many seconds, or 'never'",
                .choices = {"never"}},
               options.flushInterval)
          .With(kNotTuned),
      Interval({.key = "sync_interval",
                .help = "Also sync every so many seconds, or after each 'cluster'; 'commit' adds no sync",
                .choices = {"commit", "cluster"}},
               options.syncInterval)
          .With(kForFiles | kNotTuned),
      Text("lock_dir", "DIR", "A shared folder for the side file of lock-file, instead of the output's",
           options.lockDir)
          .With(kForFiles | kNotTuned),
      Choice("mapping", "How pages become a store's objects; auto is locality on DAOS and packed elsewhere",
             options.mapping, {"auto", "packed", "locality", "page"})
          .With(kForStores | kAffectsLayout),
      Switch("coalesce", "Send a column's pages to a store in one request", options.coalesce).With(kForStores),
      Switch("vector_writes", "Have all of a cluster's requests to a store in flight together", options.vectorWrites)
          .With(kForStores),
      QueueChoice(options.queue).With(kForStores),
      Size("splice_size", "Join a column's pages into stored values of up to this size; 0 is off", options.spliceSize,
           0, 16 * kMiB)
          .With(kForStores | kAffectsLayout),
      Text("object_class", "NAME", "DAOS's class for objects of pages, such as SX", options.objectClass)
          .With(kForStores | kAffectsLayout, "daos"),
      TimeoutRow(options.timeout),
      RetryTimeRow(options.retryTime),
      Size("max_key_size", "The limit of a TFile key, for tests", options.maxKeySize, kKiB, kGiB)
          .With(kForFiles | kForTests | kNotTuned),
      Size("max_message_size", "The limit of an MPI message, for tests", options.maxMessageSize, 64, (2 * kGiB) - 1)
          .With(kForTests | kNotTuned),
  };
}

std::vector<settings::Option> ListOptions(WriteOptions options) { return settings::List(TableOf(options)); }

std::vector<settings::Option> ChangedOptions(const WriteOptions& options) {
  WriteOptions given = options;
  if (!given.directIo) given.directIo = {};  // Off asks for nothing.
  return settings::Changed(ListOptions(std::move(given)), ListOptions(WriteOptions()));
}

}  // namespace sheaf

#include <memory>

#include "cli/commands.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/placement/registry.hpp"
#include "sheaf/read/option_table.hpp"
#include "sheaf/write/option_table.hpp"

namespace sheaf::cli {
namespace {

constexpr int kDescriptionVersion = 1;

Json Declaration(const settings::Option& option) {
  return {{"key", option.key},
          {"type", option.type},
          {"help", option.help},
          {"default", ToJson(option.value)},
          {"choices", option.choices},
          {"least", OrNull(option.least)},
          {"most", OrNull(option.most)},
          {"for_files", !option.Has(settings::kForStores)},
          {"for_stores", !option.Has(settings::kForFiles)},
          {"only_on", option.onlyOn.empty() ? Json() : Json(option.onlyOn)},
          {"shapes_pages", option.Has(settings::kShapesPages)},
          {"affects_layout", option.Has(settings::kAffectsLayout)},
          {"sets_stripes", option.Has(settings::kSetsStripes)},
          {"for_cache", option.Has(settings::kForCache)},
          {"may_be_tuned", !option.Has(settings::kNotTuned)},
          {"for_tests", option.Has(settings::kForTests)}};
}

Json Declaration(const StrategyKind& kind) {
  return {{"name", kind.name},
          {"reserves", kind.reserves},
          {"writes", kind.writes},
          {"records_travel", kind.recordsTravel},
          {"thread_level", kind.threadLevel},
          {"one_process", kind.isForOneProcess},
          {"needs_mpi", kind.needsMpi},
          {"needs_locks", kind.needsLocks},
          {"has_one_writer", kind.hasOneWriter}};
}

Json Declaration(const StoreKind& kind) {
  return {{"scheme", kind.scheme}, {"title", kind.title}, {"form", kind.form}, {"is_folder", kind.isFolder}};
}

std::string Line(const settings::Option& option) {
  const auto bound = [&](std::int64_t number) {
    if (option.type != "size") return std::to_string(number);
    return FormatSize(number) + (number % kKiB != 0 ? " B" : "");
  };
  std::vector<std::string> allowed = option.choices;
  if (option.least) allowed.push_back(Format("{} to {}", bound(*option.least), bound(*option.most)));
  return Format("{:<19}{:<12}{}{}", option.key, option.Show(), option.help,
                allowed.empty() ? "" : Format(" [{}]", ListNames(allowed)));
}

std::string Line(const StrategyKind& kind) {
  return Format("{:<19}reserves: {}; writes: {}", kind.name, kind.reserves, kind.writes);
}

std::string Line(const StoreKind& kind) { return Format("{:<19}{}", kind.title, kind.form); }

void RunDescribe(const Arguments::Common& given, Job& job) {
  const ResultRecord record(job, "describe", given.json, {});
  Json description{{"schema_version", kDescriptionVersion}};
  const auto add = [&](const char* key, const char* heading, const auto& items) {
    // With --json the tables would only be in the way, as with `--json /dev/stdout`.
    if (given.json.empty()) job.Print(heading);
    for (const auto& item : items) {
      description[key].push_back(Declaration(item));
      if (given.json.empty()) job.Print("  " + Line(item));
    }
  };
  add("write_options", "Write options, with their defaults:", ListOptions(WriteOptions()));
  add("read_options", "Read options, with their defaults:", ListOptions(ReadOptions()));
  add("strategies", "Strategies:", Strategies());
  add("stores", "Stores:", Stores());
  record.WriteAlone(description);
}

}  // namespace

Action DeclareDescribe(Arguments arguments) {
  const auto given = std::make_shared<Arguments::Common>();
  arguments.Optional("--json", "FILE", given->json, "Write them, with all their traits, instead of printing them");
  arguments.Examples("  sheaf describe\n  sheaf describe --json description.json");
  return [given](Job& job) { RunDescribe(*given, job); };
}

}  // namespace sheaf::cli

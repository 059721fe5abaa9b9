#include <memory>

#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/caches.hpp"

namespace sheaf::cli {
namespace {

struct CacheArguments {
  std::string action;
  std::string url;
  std::string limit;
  Arguments::Common common;
};

Json Manage(const CacheArguments& given, std::uint64_t limit, Job& job) {
  const bool isListing = given.action == "list";
  const std::uint64_t freed = isListing ? 0 : PruneCache(given.url, limit);
  Json sources = Json::array();
  std::uint64_t total = 0;
  for (const CachedSource& source : ListCache(given.url)) {
    if (isListing) {
      job.Print(Format("{}  {:>10}  {:<7}  {}", FormatTime(source.lastUse),
                       FormatVolume(static_cast<double>(source.bytes)), source.hasJournal ? "journal" : "pages",
                       source.name.empty() ? source.identity : source.name));
    }
    sources.push_back({{"identity", source.identity},
                       {"name", source.name},
                       {"bytes", source.bytes},
                       {"journal", source.hasJournal},
                       {"last_use", source.lastUse}});
    total += source.bytes;
  }
  job.Print(Format("{}{} in {}", isListing ? "" : "freed " + FormatVolume(static_cast<double>(freed)) + "; left: ",
                   FormatVolume(static_cast<double>(total)), Count(sources.size(), "source", "sources")));
  return {{"sources", sources}, {"bytes", total}, {"freed_bytes", freed}};
}

void Run(const CacheArguments& given, Job& job) {
  if ((given.action == "prune") == given.limit.empty()) {
    throw UsageError("'sheaf cache prune' needs --limit SIZE, and nothing else takes it");
  }
  const std::uint64_t limit = given.limit.empty() ? 0 : ParseSize(given.limit);
  const ResultRecord record(job, "cache", given.common.json, {});
  Json fields;
  job.GetGroup().Together([&] {
    if (job.GetGroup().IsRoot()) fields = Manage(given, limit, job);
  });
  record.Write(fields);
}

}  // namespace

Action DeclareCache(Arguments arguments) {
  const auto given = std::make_shared<CacheArguments>();
  arguments.Verb(given->action, {"list", "prune", "clear"}, "List the sources, evict some, or evict all");
  arguments.Input("URL", given->url, "The cache: a folder or a store's URL");
  arguments.Optional("--limit", "SIZE", given->limit, "For prune: evict the least recently used sources beyond this");
  arguments.Add(given->common);
  arguments.Examples("  sheaf cache list $SCRATCH/cache\n  sheaf cache prune rados://pool/cache --limit 10TB");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

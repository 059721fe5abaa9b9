#include <memory>

#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/stores.hpp"

namespace sheaf::cli {
namespace {

struct StoreArguments {
  std::string action;
  std::string url;
  bool onlyUnfinished = false;
  bool mayBeAbsent = false;
  Arguments::Common common;
};

Json List(const std::string& url, Job& job) {
  Json datasets = Json::array();
  for (const StoreEntry& entry : ListStore(url)) {
    job.Print(Format("{}  {:>10}  {}{}", FormatTime(entry.modified),
                     entry.isReadable ? FormatVolume(static_cast<double>(entry.bytes)) : "no dataset", entry.url,
                     entry.unfinished > 0 ? Format("  ({} unfinished)", entry.unfinished) : ""));
    for (const std::string& unfinished : entry.unfinishedUrls) job.Print("    unfinished: " + unfinished);
    datasets.push_back({{"url", entry.url},
                        {"readable", entry.isReadable},
                        {"file_bytes", entry.bytes},
                        {"modified", entry.modified},
                        {"unfinished", entry.unfinished},
                        {"unfinished_urls", entry.unfinishedUrls}});
  }
  return {{"datasets", datasets}};
}

Json Remove(const StoreArguments& given) {
  const bool hasRemoved = RemoveFromStore(given.url, given.onlyUnfinished);
  if (!hasRemoved && !given.mayBeAbsent && !given.onlyUnfinished) {
    throw Error(Format("there is no dataset at '{}'; 'sheaf store list' shows those below a URL", given.url));
  }
  return {{"removed", hasRemoved}};
}

void Run(const StoreArguments& given, Job& job) {
  if (given.action == "list" && (given.onlyUnfinished || given.mayBeAbsent)) {
    throw UsageError("--unfinished and --force are for 'sheaf store remove'");
  }
  const ResultRecord record(job, "store", given.common.json, {});
  Json fields;
  job.GetGroup().Together([&] {
    if (job.GetGroup().IsRoot()) fields = given.action == "list" ? List(given.url, job) : Remove(given);
  });
  record.Write(fields);
}

}  // namespace

Action DeclareStore(Arguments arguments) {
  const auto given = std::make_shared<StoreArguments>();
  arguments.Verb(given->action, {"list", "remove"}, "List all at or below the URL, or remove the dataset at it");
  arguments.Input("URL", given->url, SpellStoreForms());
  arguments.Flag("--unfinished", given->onlyUnfinished,
                 "Remove only what uncommitted writes left; one that still runs then fails");
  arguments.Flag("-f,--force", given->mayBeAbsent, "Succeed if there is nothing to remove");
  arguments.Add(given->common);
  arguments.Examples("  sheaf store list s3://bucket\n  sheaf store remove rados://pool/events");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

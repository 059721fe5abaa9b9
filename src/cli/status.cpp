#include <memory>

#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "cli/common/task_keys.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/shared_file.hpp"

namespace sheaf::cli {
namespace {

struct StatusArguments {
  std::string output;
  std::vector<std::string> keys;
  Arguments::Common common;
};

void Run(const StatusArguments& given, Job& job) {
  const ResultRecord record(job, "status", given.common.json, {given.output, given.output + ".partial"});
  TaskStatus status;
  std::set<TaskKey> missing;
  job.GetGroup().Together([&] {
    const std::vector<TaskKey> keys = ParseKeys(given.keys);
    status = SharedFile::Open(CommittedName(given.output)).GetStatus();
    for (const TaskKey& key : keys) {
      if (!status.done.contains(key) && !status.running.contains(key) && !status.unfinished.contains(key)) {
        missing.insert(key);
      }
    }
  });
  job.Print(Format("{}: {}; {} done, with {}", given.output, status.isCommitted ? "committed" : "not committed",
                   Count(status.done.size(), "task", "tasks"), Count(status.entries, "entry", "entries")));
  for (const auto& [label, keys] : {std::pair{"done", &status.done},
                                    {"running", &status.running},
                                    {"begun and not done", &status.unfinished},
                                    {"not begun", &missing}}) {
    if (!keys->empty()) job.Print(Format("  {}: {}", label, ShowKeys(*keys)));
  }
  record.Write({{"committed", status.isCommitted},
                {"entries", status.entries},
                {"done", ToJson(status.done)},
                {"running", ToJson(status.running)},
                {"unfinished", ToJson(status.unfinished)},
                {"not_begun", ToJson(missing)}});
}

}  // namespace

Action DeclareStatus(Arguments arguments) {
  const auto given = std::make_shared<StatusArguments>();
  arguments.Input("OUT", given->output, "A shared file, by the name that its tasks give");
  arguments.List("--keys", "KEYS", given->keys, kKeysHelp);
  arguments.Add(given->common);
  arguments.Examples("  sheaf status out.root --keys 0-99");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

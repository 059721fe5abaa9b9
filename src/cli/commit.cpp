#include <memory>

#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "cli/common/signals.hpp"
#include "cli/common/task_keys.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/shared_file.hpp"

namespace sheaf::cli {
namespace {

struct CommitArguments {
  std::string output;
  std::vector<std::string> keys;
  bool allowMissing = false;
  Arguments::Common common;
};

void Run(const CommitArguments& given, Job& job) {
  if (given.keys.empty()) throw UsageError("name the tasks that the file must have, as in --keys 0-99");
  const std::string output = CommittedName(given.output);
  const ResultRecord record(job, "commit", given.common.json, {output, output + ".partial"});
  const Group& group = job.GetGroup();
  HandleSignals(OnSignal::kRequestStop);
  Summary summary;
  const double seconds = workloads::TimeTogether(group, [&] {
    group.Together([&] {
      const std::vector<TaskKey> keys = ParseKeys(given.keys);
      if (group.IsRoot()) summary = SharedFile::Open(output).Commit(keys, given.allowMissing);
    });
  });
  job.Print(Format("{}: committed {}, {} in {:.2f} s", output, Count(summary.entries, "entry", "entries"),
                   FormatVolume(static_cast<double>(summary.fileBytes)), seconds));
  record.Write(ToJson(summary, seconds));
}

}  // namespace

Action DeclareCommit(Arguments arguments) {
  const auto given = std::make_shared<CommitArguments>();
  arguments.Input("OUT", given->output, "A shared file, by the name that its tasks give");
  arguments.List("--keys", "KEYS", given->keys, kKeysHelp);
  arguments.Flag("--allow-missing", given->allowMissing, "Commit although some tasks are not done");
  arguments.Add(given->common);
  arguments.Examples(
      "  sheaf commit out.root --keys 0-99\n"
      "  sheaf commit out.root --keys @inputs.txt --allow-missing");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

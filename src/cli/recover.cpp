#include "sheaf/recover.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "cli/common/signals.hpp"
#include "cli/common/task_keys.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/shared_file.hpp"

namespace sheaf::cli {
namespace {

struct RecoverArguments {
  std::string input;
  std::string output;
  RecoverOptions options;
  Arguments::Common common;
};

void Report(const Recovery& result, Job& job, Json& fields) {
  fields["datasets"] = fields["writers"] = Json::array();
  for (const auto& dataset : result.datasets) {
    job.Print(Format("  {}: {} in {}", dataset.name, Count(dataset.entries, "entry", "entries"),
                     Count(dataset.clusters, "cluster", "clusters")));
    fields["datasets"].push_back(
        {{"name", dataset.name}, {"entries", dataset.entries}, {"clusters", dataset.clusters}});
    for (const auto& writer : result.writers) {
      if (writer.dataset != dataset.name) continue;
      job.Print(
          Format("    rank {} writer {}: {} in {}{}", writer.rank, writer.writer,
                 Count(writer.entries, "entry", "entries"), Count(writer.clusters, "cluster", "clusters"),
                 writer.missingClusters > 0 ? Format(", {} missing before its last", writer.missingClusters) : ""));
      fields["writers"].push_back({{"dataset", writer.dataset},
                                   {"rank", writer.rank},
                                   {"writer", writer.writer},
                                   {"entries", writer.entries},
                                   {"clusters", writer.clusters},
                                   {"missing_clusters", writer.missingClusters}});
    }
  }
}

void Run(const RecoverArguments& given, Job& job) {
  const ResultRecord record(job, "recover", given.common.json, {given.input, given.output});
  const Group& group = job.GetGroup();
  HandleSignals(OnSignal::kRequestStop);
  Recovery result;
  const double seconds = workloads::TimeTogether(group, [&] {
    result = group.UsesMpi() ? Recover(group.Comm(), given.input, given.output, given.options)
                             : Recover(given.input, given.output, given.options);
  });
  const Summary& summary = result.summary;
  job.Print(Format("{}: recovered {}; skipped {}", Redact(given.output.empty() ? given.input : given.output),
                   Count(summary.entries, "entry", "entries"),
                   Count(result.damagedClusters, "damaged cluster", "damaged clusters")));
  Json fields = ToJson(summary, seconds);
  fields["damaged_clusters"] = result.damagedClusters;
  if (!result.tasks.empty()) {
    job.Print("  tasks: " + ShowKeys(result.tasks));
    fields["tasks"] = ToJson(result.tasks);
  }
  Report(result, job, fields);
  record.Write(fields);
}

}  // namespace

Action DeclareRecover(Arguments arguments) {
  const auto given = std::make_shared<RecoverArguments>();
  arguments.Input("FILE", given->input,
                  "An unfinished or damaged file of sheaf's, or its URL on a server or in a store");
  arguments.Optional("-o,--output", "OUT", given->output,
                     "The valid file or URL to make; without it, a dataset in a store is finished there");
  arguments.Flag("--in-place", given->options.inPlace,
                 "Finish FILE itself and rename it to OUT, on the same file system");
  arguments.Flag("--replace", given->options.replace, "Let the result replace another job's dataset in a store");
  arguments.Threads(given->options.threads);
  arguments.Add(given->common);
  arguments.Examples(
      "  sheaf recover out.root.partial -o saved.root\n"
      "  mpirun -n 8 sheaf recover out.root.partial -o saved.root --in-place --threads 4\n"
      "  sheaf recover s3://bucket/events");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

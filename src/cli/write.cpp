#include <memory>

#include "baselines/synthetic.hpp"
#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/version.hpp"
#include "workloads/synthetic/synthetic.hpp"

namespace sheaf::cli {
namespace {

struct WriteArguments {
  Arguments::Writing writing;
  Arguments::Parallel parallel;
  Arguments::Common common;
  std::string entries;
  std::string fill = "entry";
  std::string baseline;
  bool separateFiles = false;
};

void Run(const WriteArguments& given, Job& job) {
  const workloads::SyntheticJob synthetic{.output = given.writing.output,
                                          .entriesPerWriter = ParseCount("entries", given.entries),
                                          .options = given.writing.Resolve(job),
                                          .fillsBatches = given.fill == "batch"};
  if (!given.baseline.empty() && synthetic.fillsBatches) throw UsageError("ROOT cannot fill batches; leave out --fill");
  if (given.separateFiles && !given.baseline.empty())
    throw UsageError("--separate-files and --baseline exclude each other");
  if (given.separateFiles && synthetic.options.strategy != "auto" && synthetic.options.strategy != "local") {
    throw UsageError("with --separate-files nothing is shared, so the strategy must be local");
  }
  const ResultRecord record(job, "write", given.common.json, {synthetic.output});
  Initialize();
  const workloads::Team team = job.MakeTeam(given.parallel.threads, given.parallel.showsProgress);

  auto* write = given.separateFiles ? workloads::WriteSyntheticSeparately : workloads::WriteSynthetic;
  if (!given.baseline.empty()) write = baselines::WriteWithRoot;
  record.Report(write(team, synthetic), team.threads,
                {{"fill", given.fill},
                 {"separate_files", given.separateFiles},
                 {"baseline", given.baseline.empty() ? Json() : Json(given.baseline)}});
}

}  // namespace

Action DeclareWrite(Arguments arguments) {
  const auto given = std::make_shared<WriteArguments>();
  arguments.Add(given->writing);
  arguments.Required("--entries", "N", given->entries, "Entries for each writer (rank x thread)");
  arguments.Add(given->parallel);
  arguments.Choice("--fill", given->fill, {"entry", "batch"}, "How entries are filled");
  arguments.Flag("--separate-files", given->separateFiles,
                 "Each writer writes its own file: out.0.root, out.1.root, ...");
  arguments.Choice("--baseline", given->baseline, {"root"}, "Write with ROOT's RNTupleParallelWriter, to compare");
  arguments.Add(given->common);
  arguments.Examples(
      "  mpirun -n 4 sheaf write -o out.root --entries 1000000 --strategy one-sided --direct-io\n"
      "  sheaf write -o /dev/null --entries 1e7 --threads 2 --compression none --json result.json\n"
      "  sheaf write -o /dev/null --entries 1e7 --threads 2 --baseline root");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

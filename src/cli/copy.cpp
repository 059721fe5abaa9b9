#include "workloads/copy/copy.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/common/result_record.hpp"
#include "cli/common/task_keys.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/shared_file.hpp"

namespace sheaf::cli {
namespace {

struct CopyArguments {
  workloads::InputRequest inputs;
  std::optional<std::string> task;
  bool resume = false;
  Arguments::Writing writing;
  Arguments::Reading reading;
  Arguments::Parallel parallel;
  Arguments::Common common;
};

/// Collective.
bool IsDone(const workloads::CopyJob& copy, const Group& group) {
  const Bytes answer = group.OnRoot(
      [&] { return SharedFile::Join(copy.output, copy.options).Done().contains(copy.task.value()) ? "done" : ""; });
  return !answer.empty();
}

void Run(const CopyArguments& given, Job& job) {
  workloads::CopyJob copy{
      .inputs = given.inputs, .output = given.writing.output, .options = given.writing.Resolve(job)};
  copy.options.resume = given.resume;
  job.GetGroup().Together([&] {
    if (given.task) copy.task = ParseKey(*given.task);
  });
  // What a sweep recommends is for the ranks of one job.
  if (copy.task && !given.writing.given.contains("strategy")) copy.options.strategy = "auto";
  copy.inputs.options = given.reading.Resolve(job);
  std::vector<std::string> dataFiles = copy.inputs.paths;
  dataFiles.push_back(copy.output);
  const ResultRecord record(job, "copy", given.common.json, dataFiles);
  if (copy.task && given.resume && IsDone(copy, job.GetGroup())) {
    job.Print(Format("{}: task {} is done already", copy.output, copy.task->Show()));
    record.Write(ToJson(Summary(), 0));
    return;
  }
  const workloads::Team team = job.MakeTeam(given.parallel.threads, given.parallel.showsProgress);
  record.Report(workloads::Copy(team, copy), team.threads);
}

}  // namespace

Action DeclareCopy(Arguments arguments) {
  const auto given = std::make_shared<CopyArguments>();
  arguments.Inputs("IN", given->inputs.paths, "ROOT files or URLs; their entries are copied in this order");
  arguments.Add(given->writing);
  arguments.List("--dataset", "NAME,...", given->inputs.datasets,
                 "Copy these RNTuples or TTrees, and no other objects");
  arguments.List("--columns", "NAME,...", given->inputs.columns,
                 "Copy these top-level fields or branches; * and ? match");
  arguments.Optional("--task", "KEY", given->task,
                     "Be one task of a file that many jobs share, which 'sheaf commit' then publishes");
  arguments.Flag("--resume", given->resume,
                 "Continue what a killed run of this command left; skip a task that is done");
  arguments.Add(given->reading);
  arguments.Add(given->parallel);
  arguments.Add(given->common);
  arguments.Examples(
      "  mpirun -n 2 sheaf copy nanoaod.root -o out.root --threads 2 --direct-io\n"
      "  sheaf copy part*.root -o jets.root --dataset Events --columns 'nJet,Jet_*' --compression lz4\n"
      "  sheaf copy part$SLURM_ARRAY_TASK_ID.root -o all.root --task $SLURM_ARRAY_TASK_ID");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

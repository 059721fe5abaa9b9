#include "workloads/copy/copy.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/version.hpp"

namespace sheaf::cli {
namespace {

struct CopyArguments {
  workloads::InputRequest inputs;
  Arguments::Writing writing;
  Arguments::Reading reading;
  Arguments::Parallel parallel;
  Arguments::Common common;
};

void Run(const CopyArguments& given, Job& job) {
  workloads::CopyJob copy{
      .inputs = given.inputs, .output = given.writing.output, .options = given.writing.Resolve(job)};
  copy.inputs.options = given.reading.Resolve(job);
  std::vector<std::string> dataFiles = copy.inputs.paths;
  dataFiles.push_back(copy.output);
  const ResultRecord record(job, "copy", given.common.json, dataFiles);
  Initialize();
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
  arguments.Add(given->reading);
  arguments.Add(given->parallel);
  arguments.Add(given->common);
  arguments.Examples(
      "  mpirun -n 2 sheaf copy nanoaod.root -o out.root --threads 2 --direct-io\n"
      "  sheaf copy part*.root -o jets.root --dataset Events --columns 'nJet,Jet_*' --compression lz4");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

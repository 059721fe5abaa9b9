#include "workloads/simulate/simulate.hpp"

#include <algorithm>
#include <memory>

#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/version.hpp"

namespace sheaf::cli {
namespace {

using workloads::kStepNames;
using workloads::Step;

struct SimulateArguments {
  Arguments::Writing writing;
  Arguments::Reading reading;
  Arguments::Parallel parallel;
  Arguments::Common common;
  std::vector<std::string> steps;
  std::string input;
  std::string entries;
  std::string seed = "1";
  bool isForEachRank = false;
};

void ChooseSteps(std::vector<std::string> names, workloads::SimulateJob& job) {
  if (names.empty()) return;
  for (std::string& name : names) name = Normalize(name) == "digitize" ? "digitise" : Normalize(name);
  const auto found = std::ranges::search(kStepNames, names);
  if (found.empty()) {
    throw UsageError(Format("option steps: '{}' is not a consecutive part of {}", ListNames(names), job.Steps()));
  }
  job.first = static_cast<Step>(found.begin() - kStepNames.begin());
  job.last = static_cast<Step>(found.end() - kStepNames.begin() - 1);
}

void CheckSource(const workloads::SimulateJob& job) {
  if (job.first != Step::kGenerate) {
    if (job.input.empty())
      throw UsageError("without the step generate, name the output of the step before with --input");
  } else if (!job.input.empty() || job.isForEachRank) {
    throw UsageError("--input and --each-rank are for events generated beforehand; name the later steps with --steps");
  } else if (!job.events) {
    throw UsageError("say with --entries how many events to generate");
  }
}

void Run(const SimulateArguments& given, Job& job) {
  workloads::SimulateJob simulate;
  ChooseSteps(given.steps, simulate);
  simulate.input = given.input;
  if (!given.entries.empty()) simulate.events = ParseCount("entries", given.entries);
  simulate.isForEachRank = given.isForEachRank;
  simulate.seed = ParseCount("seed", given.seed);
  simulate.output = given.writing.output;
  CheckSource(simulate);
  simulate.options = given.writing.Resolve(job);
  simulate.reading = given.reading.Resolve(job);
  const ResultRecord record(job, "simulate", given.common.json, {simulate.input, simulate.output});
  Initialize();
  const workloads::Team team = job.MakeTeam(given.parallel.threads, given.parallel.showsProgress);

  const auto [written, events] = workloads::Simulate(team, simulate);
  job.Print(Format("{}: {}, {:.1f} a second (Pythia 8 and a toy detector, standing in for CMSSW)", simulate.Steps(),
                   Count(events, "event", "events"), static_cast<double>(events) / written.seconds));
  record.Report(written, team.threads,
                {{"steps", simulate.Steps()},
                 {"events", events},
                 {"each_rank", simulate.isForEachRank},
                 {"seed", simulate.seed},
                 {"stands_in_for", "CMSSW"}});
}

}  // namespace

Action DeclareSimulate(Arguments arguments) {
  const auto given = std::make_shared<SimulateArguments>();
  arguments.Add(given->writing);
  arguments.List("--steps", "NAME,...", given->steps,
                 "Consecutive ones of generate, digitise, reconstruct, reduce (default: all); the last one's product "
                 "is written");
  arguments.Optional("--input", "IN", given->input, "What the step before the first one wrote");
  arguments.Optional("--entries", "N", given->entries, "Events in all (default: those of the input)");
  arguments.Flag("--each-rank", given->isForEachRank, "Every rank processes all these events of the input");
  arguments.Optional("--seed", "N", given->seed, "Each writer's seed follows from it (default: 1)");
  arguments.Add(given->reading);
  arguments.Add(given->parallel);
  arguments.Add(given->common);
  arguments.Examples(
      "  sheaf simulate -o generated.root --steps generate --entries 1000 --threads 8\n"
      "  mpirun -n 16 sheaf simulate -o digits.root --steps digitise --input generated.root --each-rank --threads 8");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

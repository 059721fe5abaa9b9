#include "workloads/generate/generate.hpp"

#include <memory>

#include "baselines/generate.hpp"
#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/version.hpp"

namespace sheaf::cli {
namespace {

struct GenerateArguments {
  Arguments::Writing writing;
  Arguments::Parallel parallel;
  Arguments::Common common;
  std::string sample;
  std::string entries;
  std::string format = "rntuple";
  std::string seed = "1";
};

void Run(const GenerateArguments& given, Job& job) {
  const std::string sample = Normalize(given.sample);
  if (sample != "b2hhh" && sample != "nanoaod") {
    throw UsageError(Format("there is no sample '{}'; the samples are b2hhh, nanoaod", given.sample));
  }
  const workloads::GenerateJob generate{.makeEvents = sample == "b2hhh" ? workloads::MakeB2hhh : workloads::MakeNanoAod,
                                        .entries = ParseCount("entries", given.entries),
                                        .seed = ParseCount("seed", given.seed),
                                        .output = given.writing.output,
                                        .options = given.writing.Resolve(job)};
  const ResultRecord record(job, "generate", given.common.json, {generate.output});
  if (given.format == "ttree") Initialize();
  const workloads::Team team = job.MakeTeam(given.parallel.threads, given.parallel.showsProgress);
  auto* write = given.format == "ttree" ? baselines::GenerateTree : workloads::Generate;
  record.Report(write(team, generate), team.threads,
                {{"sample", sample}, {"format", given.format}, {"seed", generate.seed}});
}

}  // namespace

Action DeclareGenerate(Arguments arguments) {
  const auto given = std::make_shared<GenerateArguments>();
  arguments.Input("SAMPLE", given->sample, "b2hhh or nanoaod");
  arguments.Add(given->writing);
  arguments.Required("--entries", "N", given->entries, "Entries in all");
  arguments.Choice("--format", given->format, {"rntuple", "ttree"}, "A TTree is written by rank 0 (default: rntuple)");
  arguments.Optional("--seed", "N", given->seed, "Another seed gives other events (default: 1)");
  arguments.Add(given->parallel);
  arguments.Add(given->common);
  arguments.Examples(
      "  mpirun -n 4 sheaf generate nanoaod -o nanoaod.root --entries 1e6\n"
      "  sheaf generate b2hhh -o b2hhh.root --entries 8556118 --format ttree --compression zlib:1");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

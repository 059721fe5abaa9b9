#include "workloads/read.hpp"

#include <format>
#include <memory>

#include "cli/command.hpp"
#include "cli/result_record.hpp"
#include "sheaf/version.hpp"

namespace sheaf::cli {
namespace {

struct ReadArguments {
  workloads::InputRequest inputs;
  std::string dataset;
  Arguments::Parallel parallel;
  Arguments::Common common;
};

void Run(const ReadArguments& given, Job& job) {
  workloads::InputRequest request = given.inputs;
  if (!given.dataset.empty()) request.datasets = {given.dataset};
  const ResultRecord record(job, "read", given.common.json, request.paths);
  Initialize();
  const workloads::Team team = job.MakeTeam(given.parallel.threads, given.parallel.showsProgress);
  const workloads::ReadJobResult result = workloads::Read(team, request);

  const std::string digest = std::format("{:016x}", result.total.digest);
  job.Print(std::format("{}: {} of {}, {} in {:.2f} s, digest {}", result.dataset,
                        Count(result.total.entries, "entry", "entries"), Count(result.columns, "column", "columns"),
                        FormatVolume(static_cast<double>(result.total.sourceBytes)), result.seconds, digest));
  record.Write({{"entries", result.total.entries},
                {"seconds", result.seconds},
                {"digest", digest},
                {"source_bytes", result.total.sourceBytes},
                {"cache_bytes", 0},
                {"threads", team.threads},
                {"settings", {{"dataset", result.dataset}, {"columns", request.columns}}}});
}

}  // namespace

Action DeclareRead(Arguments arguments) {
  const auto given = std::make_shared<ReadArguments>();
  arguments.Inputs("IN", given->inputs.paths, "ROOT files");
  arguments.Optional("--dataset", "NAME", given->dataset, "The RNTuple or TTree (default: the only one)");
  arguments.List("--columns", "NAME,...", given->inputs.columns,
                 "Top-level fields or branches; * and ? match (default: all)");
  arguments.Add(given->parallel);
  arguments.Add(given->common);
  arguments.Examples(
      "  sheaf read out.root\n"
      "  mpirun -n 4 sheaf read part*.root --dataset Events --columns 'Muon_*' --json result.json");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

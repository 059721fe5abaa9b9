#include "workloads/copy/read.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/read/option_table.hpp"

namespace sheaf::cli {
namespace {

struct ReadArguments {
  workloads::InputRequest inputs;
  std::string dataset;
  Arguments::Reading reading;
  Arguments::Parallel parallel;
  Arguments::Common common;
};

void Run(const ReadArguments& given, Job& job) {
  workloads::InputRequest request = given.inputs;
  if (!given.dataset.empty()) request.datasets = {given.dataset};
  request.options = given.reading.Resolve(job);
  const ResultRecord record(job, "read", given.common.json, request.paths);
  const workloads::Team team = job.MakeTeam(given.parallel.threads, given.parallel.showsProgress);
  const workloads::ReadJobResult result = workloads::Read(team, request);

  const std::string digest = Format("{:016x}", result.total.digest);
  const ReadResult& total = result.total;
  const std::string cached = Format(" and {} from the cache", FormatVolume(static_cast<double>(total.cacheBytes)));
  job.Print(Format("{}: {} of {}, {}{} in {:.2f} s, digest {}", result.dataset,
                   Count(total.entries, "entry", "entries"), Count(result.columns, "column", "columns"),
                   FormatVolume(static_cast<double>(total.sourceBytes)), request.options.cache.empty() ? "" : cached,
                   result.seconds, digest));
  Json settings{{"dataset", result.dataset}, {"columns", request.columns}};
  settings.update(ToJson(ListOptions(request.options)));
  record.Write({{"entries", total.entries},
                {"seconds", result.seconds},
                {"digest", digest},
                {"source_bytes", total.sourceBytes},
                {"cache_bytes", total.cacheBytes},
                {"origin_requests", result.traffic.originRequests},
                {"origin_bytes", result.traffic.originBytes},
                {"threads", team.threads},
                {"settings", settings}});
}

}  // namespace

Action DeclareRead(Arguments arguments) {
  const auto given = std::make_shared<ReadArguments>();
  arguments.Inputs("IN", given->inputs.paths, "ROOT files, or URLs of servers and stores");
  arguments.Optional("--dataset", "NAME", given->dataset, "The RNTuple or TTree (default: the only one)");
  arguments.List("--columns", "NAME,...", given->inputs.columns,
                 "Top-level fields or branches; * and ? match (default: all)");
  arguments.Add(given->reading);
  arguments.Add(given->parallel);
  arguments.Add(given->common);
  arguments.Examples(
      "  sheaf read out.root\n"
      "  sheaf read root://server//data/events.root --cache $SCRATCH/cache --cache-limit 100GB\n"
      "  mpirun -n 4 sheaf read part*.root --dataset Events --columns 'Muon_*' --json result.json");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

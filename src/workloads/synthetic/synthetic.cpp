#include "workloads/synthetic/synthetic.hpp"

#include "workloads/common/several_outputs.hpp"
#include "workloads/synthetic/events.hpp"

namespace sheaf::workloads {
namespace {

void Fill(const SyntheticJob& job, const SyntheticEvents& events, Writer& writer, Worker& worker) {
  if (job.fillsBatches) {
    events.FillBatchesInto(writer, worker);
  } else {
    events.FillInto(writer, worker);
  }
}

}  // namespace
WriteResult WriteSynthetic(const Team& team, const SyntheticJob& job) {
  const auto events = DrawEvents(team, job.entriesPerWriter, job.options.pageSize);
  const auto fill = [&](File& file) {
    const Dataset dataset = file.AddDataset(SyntheticEvents::kDataset, SyntheticEvents::MakeModel());
    const auto work = [&](Worker& worker) {
      Writer writer = dataset.CreateWriter();
      Fill(job, events[worker.Thread()], writer, worker);
    };
    team.Run(team.Workers() * job.entriesPerWriter, work, [&] { return file.GetFailure(); });
  };
  return TimeWrite(team.group, [&] { return WriteFile(team.group, job.output, job.options, fill); });
}

WriteResult WriteSyntheticSeparately(const Team& team, const SyntheticJob& job) {
  const auto events = DrawEvents(team, job.entriesPerWriter, job.options.pageSize);
  std::vector<WriteResult> parts(team.threads);
  const auto work = [&](Worker& worker) {
    parts[worker.Thread()] =
        WriteFile(Group(), LabelledPath(job.output, std::to_string(worker.Index())), job.options, [&](File& file) {
          Writer writer = file.AddDataset(SyntheticEvents::kDataset, SyntheticEvents::MakeModel()).CreateWriter();
          Fill(job, events[worker.Thread()], writer, worker);
          if (worker.Done() < job.entriesPerWriter && worker.HasJobFailed())
            throw Error("stopped, as the job has failed");
        });
  };
  const double seconds = TimeTogether(team.group, [&] { team.Run(team.Workers() * job.entriesPerWriter, work); });

  WriteResult result = parts.front();
  result.summary = SumUp(team.group, parts);
  result.seconds = seconds;
  result.outputs.clear();
  for (std::uint64_t writer = 0; writer < team.Workers(); ++writer) {
    result.outputs.push_back(LabelledPath(job.output, std::to_string(writer)));
  }
  return result;
}

}  // namespace sheaf::workloads

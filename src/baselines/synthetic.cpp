#include "baselines/synthetic.hpp"

#include <ROOT/RNTupleWriteOptions.hxx>
#include <atomic>

#include "baselines/root_output.hpp"
#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/rootio/parallel_writer.hpp"
#include "workloads/synthetic/events.hpp"

namespace sheaf::baselines {
namespace {

using workloads::SyntheticEvents;

Summary Fill(const workloads::Team& team, const workloads::SyntheticJob& job,
             const std::vector<SyntheticEvents>& events, const std::string& path) {
  auto model = SyntheticEvents::MakeModel();
  ROOT::RNTupleWriteOptions options = ToRootOptions(job.options, *model);
  options.SetUseDirectIO(job.options.directIo);
  options.SetWriteBufferSize(job.options.bufferSize);
  const auto writer = rootio::ParallelWriter::Recreate(std::move(model), SyntheticEvents::kDataset, path, options);
  writer->EnableMetrics();

  Summary summary;
  summary.entries = team.Workers() * job.entriesPerWriter;
  std::atomic<std::uint64_t> particles = 0;
  team.Run(summary.entries, [&](workloads::Worker& worker) {
    const auto context = writer->CreateFillContext();
    particles += events[worker.Thread()].FillInto(*context, worker);
    context->FlushCluster();
  });
  writer->CommitDataset();

  const auto count = [&](const char* name) {
    const auto* counter = writer->GetMetrics().GetCounter(Format("RNTupleParallelWriter.RPageSinkFile.{}", name));
    if (counter == nullptr) throw Error(Format("ROOT's writer has no counter {}", name));
    return static_cast<std::uint64_t>(counter->GetValueAsInt());
  };
  summary.fileBytes = count("szWritePayload");  // All that is known of a device.
  summary.payloadBytes = summary.fileBytes - (count("nPageCommitted") * kChecksumSize);
  summary.uncompressedBytes = (summary.entries * 2 * sizeof(std::uint64_t)) + (particles * sizeof(float));
  return summary;
}

}  // namespace

workloads::WriteResult WriteWithRoot(const workloads::Team& team, const workloads::SyntheticJob& job) {
  if (team.group.Size() > 1) throw UsageError("ROOT's writer is for one process; use --threads, not several ranks");
  RequireKnownToRoot(job.options,
                     {"direct_io", "buffer_size", "compression", "cluster_size", "page_size", "same_page_merging"},
                     "--baseline root");
  const auto events = workloads::DrawEvents(team, job.entriesPerWriter, job.options.pageSize);

  workloads::WriteResult result{
      .summary = {}, .options = AsRootWrites(job.options), .layout = {}, .outputs = {job.output}};
  result.seconds = workloads::TimeTogether(team.group, [&] {
    RootOutput output(job.output, job.options);
    result.layout = output.GetLayout();
    result.summary = Fill(team, job, events, output.WorkingPath());
    result.summary.fileBytes = std::max(output.Publish(), result.summary.fileBytes);
    result.untimedSeconds = output.CheckSeconds();
  });
  result.seconds -= result.untimedSeconds;
  return result;
}

}  // namespace sheaf::baselines

#include "cli/root_baseline.hpp"

#include <ROOT/RNTupleFillContext.hxx>
#include <ROOT/RNTupleParallelWriter.hxx>
#include <atomic>
#include <format>
#include <set>

#include "sheaf/base/checksum.hpp"
#include "sheaf/rootio/write_options.hpp"
#include "sheaf/storage/output_file.hpp"
#include "workloads/synthetic_events.hpp"

namespace sheaf::cli {
namespace {

using workloads::SyntheticEvents;

void RequireKnownToRoot(const WriteOptions& options) {
  const std::set<std::string> known{"direct_io",   "buffer_size",  "stripe_count", "stripe_size",
                                    "compression", "cluster_size", "page_size",    "same_page_merging"};
  const auto defaults = WriteOptions().List();
  auto standard = defaults.begin();
  for (WriteOptions::Setting setting : options.List()) {
    const bool isDefault =
        setting.value == (standard++)->value || (setting.key == "strategy" && options.strategy == "local");
    if (isDefault || known.contains(setting.key)) continue;
    std::ranges::replace(setting.key, '_', '-');
    throw UsageError(std::format("ROOT's writer has no option {}; leave it out with --baseline root", setting.key));
  }
}

Summary Fill(const workloads::Team& team, const workloads::SyntheticJob& job,
             const std::vector<SyntheticEvents>& events, const std::string& path) {
  auto model = SyntheticEvents::MakeModel();
  ROOT::RNTupleWriteOptions options = rootio::ToRootOptions({.compression = job.options.compression,
                                                             .clusterSize = job.options.clusterSize,
                                                             .pageSize = job.options.pageSize},
                                                            *model);
  options.SetUseDirectIO(job.options.directIo);
  options.SetWriteBufferSize(job.options.bufferSize);
  options.SetEnableSamePageMerging(job.options.samePageMerging);
  const auto writer = ROOT::RNTupleParallelWriter::Recreate(std::move(model), SyntheticEvents::kDataset, path, options);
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
    const auto* counter = writer->GetMetrics().GetCounter(std::format("RNTupleParallelWriter.RPageSinkFile.{}", name));
    if (counter == nullptr) throw Error(std::format("ROOT's writer has no counter {}", name));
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
  RequireKnownToRoot(job.options);
  const auto events = workloads::DrawEvents(team, job.entriesPerWriter, job.options.pageSize);

  workloads::WriteResult result{.summary = {}, .options = job.options, .layout = {}, .outputs = {job.output}};
  result.options.strategy = "local";
  result.seconds = workloads::TimeTogether(team.group, [&] {
    OutputFile output(
        job.output,
        {.directIo = job.options.directIo, .striping = job.options.striping, .warn = job.options.onWarning});
    try {
      result.layout = output.GetLayout();
      result.summary = Fill(team, job, events, output.GetAddress().path);
      if (!output.IsDevice()) {
        output.GetDescriptor().Sync();
        result.summary.fileBytes = output.GetDescriptor().Stat().st_size;
      }
      output.Publish();
    } catch (...) {
      output.GiveUp(false);
      throw;
    }
  });
  return result;
}

}  // namespace sheaf::cli

#include "baselines/synthetic.hpp"

#include <ROOT/RNTupleWriteOptions.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <atomic>

#include "baselines/root_output.hpp"
#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/rootio/parallel_writer.hpp"
#include "workloads/synthetic/events.hpp"
#include "workloads/synthetic/fed.hpp"

namespace sheaf::baselines {
namespace {

using workloads::SyntheticEvents;

ROOT::RNTupleWriteOptions OptionsOf(const workloads::SyntheticJob& job, const ROOT::RNTupleModel& model) {
  ROOT::RNTupleWriteOptions options = ToRootOptions(job.options, model);
  options.SetUseDirectIO(job.options.directIo);
  options.SetWriteBufferSize(job.options.bufferSize);
  return options;
}

/// Commits, and reads the counters whose names start with `sink`.
template <typename RootWriter>
Summary Finish(RootWriter& writer, const char* sink, std::uint64_t entries) {
  writer.CommitDataset();
  const auto count = [&](const char* name) {
    const auto* counter = writer.GetMetrics().GetCounter(Format("{}.{}", sink, name));
    if (counter == nullptr) throw Error(Format("ROOT's writer has no counter {}", name));
    return static_cast<std::uint64_t>(counter->GetValueAsInt());
  };
  Summary summary;
  summary.entries = entries;
  summary.fileBytes = count("szWritePayload");  // All that is known of a device.
  summary.payloadBytes = summary.fileBytes - (count("nPageCommitted") * kChecksumSize);
  return summary;
}

using FillContext = std::remove_reference_t<decltype(*std::declval<rootio::ParallelWriter>().CreateFillContext())>;

Summary FillInParallel(const workloads::Team& team, const workloads::SyntheticJob& job, const std::string& path,
                       std::unique_ptr<ROOT::RNTupleModel> model,
                       const std::function<void(FillContext&, workloads::Worker&)>& fill) {
  const ROOT::RNTupleWriteOptions options = OptionsOf(job, *model);
  const auto writer = rootio::ParallelWriter::Recreate(std::move(model), SyntheticEvents::kDataset, path, options);
  writer->EnableMetrics();
  const std::uint64_t entries = team.Run(team.Workers() * job.entriesPerWriter, [&](workloads::Worker& worker) {
    const auto context = writer->CreateFillContext();
    fill(*context, worker);
    context->FlushCluster();
  });
  return Finish(*writer, "RNTupleParallelWriter.RPageSinkFile", entries);
}

/// Adds up the sizes that Fill returns.
template <typename Target>
struct Counting {
  Target* target;
  std::uint64_t bytes = 0;

  auto CreateEntry() const { return target->CreateEntry(); }
  void Fill(ROOT::REntry& entry) { bytes += target->Fill(entry); }
};

Summary FillFed(const workloads::Team& team, const workloads::SyntheticJob& job, const std::string& path,
                workloads::Feeds& feeds) {
  std::atomic<std::uint64_t> bytes = 0;
  const auto fill = [&]<typename Target>(Target& target, workloads::Worker& worker) {
    Counting<Target> counting{.target = &target};
    feeds.FillInto(counting, worker);
    bytes += counting.bytes;
  };
  Summary summary;
  auto model = feeds.MakeModel();
  if (team.threads > 1) {
    summary = FillInParallel(team, job, path, std::move(model), fill);
  } else {
    const ROOT::RNTupleWriteOptions options = OptionsOf(job, *model);
    const auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), SyntheticEvents::kDataset, path, options);
    writer->EnableMetrics();
    const std::uint64_t entries =
        team.Run(job.entriesPerWriter, [&](workloads::Worker& worker) { fill(*writer, worker); });
    summary = Finish(*writer, "RNTupleWriter.RPageSinkBuf.RPageSinkFile", entries);
  }
  summary.uncompressedBytes = bytes;
  return summary;
}

workloads::WriteResult TimeRoot(const workloads::Team& team, const workloads::SyntheticJob& job,
                                const std::function<Summary(const std::string&)>& fill) {
  workloads::WriteResult result{
      .summary = {}, .options = AsRootWrites(job.options), .layout = {}, .outputs = {job.output}};
  result.seconds = workloads::TimeTogether(team.group, [&] {
    RootOutput output(job.output, job.options);
    result.layout = output.GetLayout();
    result.summary = fill(output.WorkingPath());
    result.summary.fileBytes = std::max(output.Publish(), result.summary.fileBytes);
    result.untimedSeconds = output.CheckSeconds();
  });
  result.seconds -= result.untimedSeconds;
  return result;
}

}  // namespace

void RequireFitForRoot(const workloads::Team& team, const workloads::SyntheticJob& job) {
  if (team.group.Size() > 1) throw UsageError("ROOT's writer is for one process; use --threads, not several ranks");
  RequireKnownToRoot(job.options,
                     {"direct_io", "buffer_size", "compression", "cluster_size", "page_size", "same_page_merging"},
                     "--baseline root");
}

workloads::WriteResult WriteWithRoot(const workloads::Team& team, const workloads::SyntheticJob& job) {
  const auto events = workloads::DrawEvents(team, job.entriesPerWriter, job.options.pageSize);
  return TimeRoot(team, job, [&](const std::string& path) {
    std::atomic<std::uint64_t> particles = 0;
    Summary summary = FillInParallel(team, job, path, SyntheticEvents::MakeModel(),
                                     [&](FillContext& context, workloads::Worker& worker) {
                                       particles += events[worker.Thread()].FillInto(context, worker);
                                     });
    summary.uncompressedBytes = (summary.entries * 2 * sizeof(std::uint64_t)) + (particles * sizeof(float));
    return summary;
  });
}

workloads::WriteResult WriteFedWithRoot(const workloads::Team& team, const workloads::SyntheticJob& job,
                                        workloads::Feeds& feeds) {
  workloads::WriteResult result =
      TimeRoot(team, job, [&](const std::string& path) { return FillFed(team, job, path, feeds); });
  feeds.Discount(team.group, result);
  return result;
}

}  // namespace sheaf::baselines

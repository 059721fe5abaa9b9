#include "baselines/skim.hpp"

#include <TFile.h>
#include <TROOT.h>

#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/TBufferMerger.hxx>
#include <ROOT/TTaskGroup.hxx>
#include <atomic>
#include <deque>
#include <filesystem>

#include "baselines/hadd.hpp"
#include "baselines/root_output.hpp"
#include "baselines/scratch.hpp"
#include "sheaf/base/clock.hpp"
#include "sheaf/base/failure.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/rootio/parallel_writer.hpp"
#include "workloads/common/several_outputs.hpp"

namespace sheaf::baselines {
namespace {

using workloads::SkimEvent;
using workloads::SkimPlan;
using workloads::Team;
using workloads::Worker;
using workloads::WriteResult;

std::unique_ptr<ROOT::RNTupleModel> MakeModel() { return workloads::MakeModel(SkimEvent().Columns()); }

Summary Summarize(const std::string& path) {
  const auto reader = ROOT::RNTupleReader::Open(SkimEvent::kDataset, path);
  const ROOT::RNTupleDescriptor& descriptor = reader->GetDescriptor();
  Summary summary;
  summary.entries = descriptor.GetNEntries();
  summary.clusters = descriptor.GetNClusters();
  std::set<std::uint64_t> places;
  for (const auto& cluster : descriptor.GetClusterIterable()) {
    for (const auto& column : descriptor.GetColumnIterable()) {
      for (const auto& page : cluster.GetPageRange(column.GetPhysicalId()).GetPageInfos()) {
        if (!places.insert(page.GetLocator().GetPosition<std::uint64_t>()).second) continue;
        summary.payloadBytes += page.GetLocator().GetNBytesOnStorage();
        summary.uncompressedBytes += ((std::uint64_t{page.GetNElements()} * column.GetBitsOnStorage()) + 7) / 8;
      }
    }
  }
  return summary;
}

/// The partitions' files, and how many events each must have in the end.
class Outputs {
 public:
  Outputs(const SkimPlan& plan, const WriteOptions& options) : paths_(plan.Outputs()), kept_(paths_.size()) {
    for (const std::string& path : paths_) {
      if (files_.emplace_back(path, options).IsDevice()) {
        throw UsageError(Format("ROOT's modes need a file, and '{}' is a device; name a file", path));
      }
    }
    result_.options = AsRootWrites(options);
    result_.layout = files_.front().GetLayout();
    result_.outputs = paths_;
  }

  RootOutput& operator[](std::size_t partition) { return files_[partition]; }
  /// Thread-safe.
  void Count(std::size_t partition, std::uint64_t kept) { kept_[partition] += kept; }

  WriteResult Publish() {
    std::vector<WriteResult> parts(files_.size());
    for (std::size_t i = 0; i < files_.size(); ++i) {
      // ROOT's mergers report a failure only in their messages.
      parts[i].summary = Summarize(files_[i].ReadingPath());
      if (parts[i].summary.entries != kept_[i]) {
        throw Error(Format("ROOT wrote {} of {} events to '{}'", parts[i].summary.entries, kept_[i].load(), paths_[i]));
      }
    }
    for (std::size_t i = 0; i < files_.size(); ++i) parts[i].summary.fileBytes = files_[i].Publish();
    for (const RootOutput& file : files_) result_.untimedSeconds += file.CheckSeconds();
    result_.summary = workloads::SumUp(Group(), parts);
    return result_;
  }

 private:
  std::vector<std::string> paths_;
  std::deque<RootOutput> files_;
  std::vector<std::atomic<std::uint64_t>> kept_;
  WriteResult result_;
};

/// The threads take the tasks 0 to `count` - 1 in turn.
void RunTasks(const Team& team, std::uint64_t entries, std::size_t count,
              const std::function<void(std::size_t, Worker&)>& task) {
  std::atomic<std::size_t> next = 0;
  team.Run(entries, [&](Worker& worker) {
    for (std::size_t i = next++; i < count && worker.Advance(0); i = next++) task(i, worker);
  });
}

}  // namespace

WriteResult SkimWithImt(const Team& team, const SkimPlan& plan, const WriteOptions& options) {
  Outputs outputs(plan, options);
  ROOT::RNTupleWriteOptions rootOptions = ToRootOptions(options, *MakeModel());
  rootOptions.SetUseImplicitMT(ROOT::RNTupleWriteOptions::EImplicitMT::kDefault);
  const auto skim = [&](std::size_t i, Worker& worker) {
    const auto writer =
        ROOT::RNTupleWriter::Recreate(MakeModel(), SkimEvent::kDataset, outputs[i].WorkingPath(), rootOptions);
    outputs.Count(i, workloads::SkimInto(*writer, plan.partitions[i].inputs, worker));
    writer->CommitDataset();
  };
  if (team.threads == 1) {
    RunTasks(team, plan.entries, plan.partitions.size(), skim);
    return outputs.Publish();
  }

  // The partitions are tasks in ROOT's own pool, so that filling and compressing share one number of threads.
  ROOT::EnableImplicitMT(team.threads);
  Team one = team;
  one.threads = 1;
  Failure failure;
  const auto work = [&](Worker& worker) {
    ROOT::Experimental::TTaskGroup tasks;
    for (std::size_t i = 0; i < plan.partitions.size(); ++i) {
      tasks.Run([&, i] { failure.Catch([&] { skim(i, worker); }); });
    }
    tasks.Wait();
  };
  one.Run(plan.entries, work, [&] { return failure.Get(); });
  return outputs.Publish();
}

WriteResult SkimWithHadd(const Team& team, const SkimPlan& plan, const WriteOptions& options) {
  Outputs outputs(plan, options);
  const Scratch scratch(plan.partitions.front().output);
  SkimPlan separated = plan.Separated();
  std::vector<std::vector<std::string>> parts;
  std::size_t number = 0;
  for (const workloads::SkimPartition& partition : plan.partitions) {
    std::vector<std::string>& paths = parts.emplace_back();
    for (; paths.size() < partition.inputs.size(); ++number) {
      separated.partitions[number].output = paths.emplace_back(scratch.Path(Format("{}.root", number)));
    }
  }
  workloads::SkimSeparately(team, separated, AsRootWrites(options));

  const Stopwatch watch;
  RunTasks(team, 0, parts.size(), [&](std::size_t i, Worker& worker) {
    for (const std::string& part : parts[i]) outputs.Count(i, Summarize(part).entries);
    const std::string merged = scratch.Path(Format("merged.{}.root", i));
    if (RunHadd(merged, parts[i], options.compression, [&] { return worker.Advance(0); })) outputs[i].Adopt(merged);
  });
  WriteResult result = outputs.Publish();
  result.summary.phases["merge"] = watch.Seconds() - result.untimedSeconds;
  return result;
}

WriteResult SkimWithBufferMerger(const Team& team, const SkimPlan& plan, const WriteOptions& options) {
  Outputs outputs(plan, options);
  const ROOT::RNTupleWriteOptions rootOptions = ToRootOptions(options, *MakeModel());
  std::deque<ROOT::TBufferMerger> mergers;
  std::vector<std::pair<std::size_t, const workloads::SkimPiece*>> tasks;
  for (std::size_t i = 0; i < plan.partitions.size(); ++i) {
    mergers.emplace_back(outputs[i].OpenTFile());
    for (const workloads::SkimPiece& input : plan.partitions[i].inputs) tasks.emplace_back(i, &input);
  }
  RunTasks(team, plan.entries, tasks.size(), [&](std::size_t task, Worker& worker) {
    const auto [partition, input] = tasks[task];
    const auto file = mergers[partition].GetFile();
    const auto writer = ROOT::RNTupleWriter::Append(MakeModel(), SkimEvent::kDataset, *file, rootOptions);
    outputs.Count(partition, workloads::SkimInto(*writer, {input, 1}, worker));
    writer->CommitDataset();
    file->Write();
  });
  mergers.clear();
  return outputs.Publish();
}

WriteResult SkimWithParallelWriter(const Team& team, const SkimPlan& plan, const WriteOptions& options) {
  Outputs outputs(plan, options);
  std::vector<std::unique_ptr<rootio::ParallelWriter>> writers;
  for (std::size_t i = 0; i < plan.partitions.size(); ++i) {
    writers.push_back(rootio::ParallelWriter::Recreate(MakeModel(), SkimEvent::kDataset, outputs[i].WorkingPath(),
                                                       ToRootOptions(options, *MakeModel())));
  }
  team.Run(plan.entries, [&](Worker& worker) {
    const auto share = plan.ShareOf(worker);
    for (std::size_t i = 0; i < share.size() && worker.Advance(0); ++i) {
      if (share[i].empty()) continue;
      const auto context = writers[i]->CreateFillContext();
      outputs.Count(i, workloads::SkimInto(*context, share[i], worker));
      context->FlushCluster();
    }
  });
  for (const auto& writer : writers) writer->CommitDataset();
  return outputs.Publish();
}

}  // namespace sheaf::baselines

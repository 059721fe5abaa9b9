#include "workloads/copy/copy.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/shared_file.hpp"
#include "sheaf/version.hpp"
#include "workloads/common/several_outputs.hpp"
#include "workloads/copy/carried_objects.hpp"

namespace sheaf::workloads {
namespace {

void WarnOfUnusedSizes(const InputPlan& plan, const WriteOptions& options) {
  const WriteOptions defaults;
  if (options.clusterSize == defaults.clusterSize && options.pageSize == defaults.pageSize && !options.memoryBudget)
    return;
  std::vector<std::string> names;
  for (const DatasetPlan& dataset : plan.datasets) {
    if (dataset.hasNTuples) names.push_back(dataset.name);
  }
  if (names.empty()) return;
  options.onWarning(Format("RNTuple inputs keep their clusters and pages, so sizes and budgets do not apply to {}",
                           ListNames(names)));
}

/// So that fields that cannot be united fail the copy before any entry is read.
void AddOtherFields(const InputPlan& plan, const DatasetPlan& planned, const Dataset& dataset) {
  for (const auto& [signature, input] : planned.otherFields) {
    try {
      dataset.WithFields(plan.inputs->Open(plan.paths[input], planned.name, plan.columns));
    } catch (const UsageError& error) {
      throw Error(Format("'{}' does not fit the other inputs: {}", Redact(plan.paths[input]), error.what()));
    }
  }
}

/// Returns how many entries an earlier run had copied.
std::uint64_t CopyDatasets(const Team& team, InputPlan plan, File& file) {
  const std::uint64_t all = plan.Entries();
  std::vector<Dataset> datasets;
  for (DatasetPlan& dataset : plan.datasets) {
    std::optional<Source> first;
    team.group.Together(
        [&] { first = plan.inputs->Open(plan.paths[dataset.parts.front().input], dataset.name, dataset.columns); });
    datasets.push_back(file.AddDataset(dataset.name, first.value()));
    team.group.Together([&] {
      if (team.group.IsRoot()) AddOtherFields(plan, dataset, datasets.back());
    });
    dataset.LeaveOut(datasets.back().GetCovered());
  }
  std::atomic<std::uint64_t> copied = 0;
  const auto work = [&](Worker& worker) {
    std::optional<Writer> writer;
    std::size_t current = datasets.size();
    plan.VisitShare(worker, [&](Source& source, const InputPlan::Piece& piece) {
      const Dataset& dataset = datasets[piece.dataset];
      if (std::exchange(current, piece.hasOtherFields ? datasets.size() : piece.dataset) != piece.dataset ||
          piece.hasOtherFields) {
        writer.reset();
        writer = (piece.hasOtherFields ? dataset.WithFields(source) : dataset).CreateWriter();
      }
      writer->CoverFrom(piece.position);
      writer->Copy(source, piece.first, piece.last, [&](std::uint64_t entries) { return worker.Advance(entries); });
    });
    copied += worker.Done();
  };
  team.Run(plan.Entries(), work, [&] { return file.GetFailure(); });
  if (const std::uint64_t total = team.group.Sum(copied); total != plan.Entries()) {
    throw Agreed<Error>(Format("{} entries were copied of {}; did an input change?", total, plan.Entries()));
  }
  return all - plan.Entries();
}

/// What a later run must repeat to resume this one.
WriteOptions Resumable(WriteOptions options, const InputRequest& request, const InputPlan& plan) {
  options.identity = EncodeLines({"copy", EncodeLines(request.datasets), EncodeLines(request.columns)});
  for (std::size_t i = 0; i < plan.paths.size(); ++i)
    options.inputs.emplace_back(Redact(plan.paths[i]), plan.versions[i]);
  return options;
}

File StartTask(const Group& group, const CopyJob& job) {
  const std::string id = group.OnRoot([&] { return SharedFile::Join(job.output, job.options).GetId(); });
  std::optional<SharedFile> shared;
  group.Together([&] { shared = SharedFile::Open(job.output, job.options, id); });
  return group.UsesMpi() ? shared.value().Task(group.Comm(), job.task.value()) : shared.value().Task(job.task.value());
}

}  // namespace

WriteResult Copy(const Team& team, const CopyJob& job) {
  const Group& group = team.group;
  group.Together([&] { RequireDistinct(job.inputs.paths, {job.output}, job.inputs.options.trace); });
  InputRequest request = job.inputs;
  request.compression = job.options.compression;
  request.wantsOneDataset = !request.columns.empty();
  request.takesOtherFields = job.options.schemas == "union";
  const InputPlan plan = PlanInputs(group, request);
  if (!std::ranges::all_of(plan.datasets, &DatasetPlan::hasNTuples)) Initialize();  // Trees need it; it is not timed.

  std::uint64_t resumed = 0;
  const auto fill = [&](File& file) {
    if (group.IsRoot()) WarnOfUnusedSizes(plan, file.GetOptions());
    // First, so that what cannot be carried over fails the copy before any entry is read.
    group.Together([&] {
      if (!group.IsRoot() || !request.datasets.empty()) return;
      std::set<std::string> names;
      for (const std::string& path : request.paths) CarryObjects(plan.inputs, path, !job.task, names, file);
      if (plan.datasets.empty() && names.empty()) throw Error("there is nothing to copy: the inputs hold no objects");
    });
    resumed = CopyDatasets(team, plan, file);
    group.Together([&] { plan.inputs.Finish(); });
  };
  WriteResult result = TimeWrite(group, [&] {
    return job.task ? WriteInto(group, StartTask(group, job), job.output, fill)
                    : WriteFile(group, job.output, Resumable(job.options, request, plan), fill);
  });
  result.resumedEntries = resumed;
  return result;
}

}  // namespace sheaf::workloads

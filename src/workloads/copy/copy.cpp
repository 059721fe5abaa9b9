#include "workloads/copy/copy.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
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

void CopyDatasets(const Team& team, const InputPlan& plan, File& file) {
  std::vector<Dataset> datasets;
  for (const DatasetPlan& dataset : plan.datasets) {
    std::optional<Source> first;
    team.group.Together(
        [&] { first = plan.inputs->Open(plan.paths[dataset.parts.front().input], dataset.name, dataset.columns); });
    datasets.push_back(file.AddDataset(dataset.name, first.value()));
  }
  std::atomic<std::uint64_t> copied = 0;
  const auto work = [&](Worker& worker) {
    std::optional<Writer> writer;
    std::size_t current = datasets.size();
    plan.VisitShare(worker, [&](Source& source, const InputPlan::Piece& piece) {
      if (std::exchange(current, piece.dataset) != piece.dataset) writer.reset();
      if (!writer) writer = datasets[current].CreateWriter();
      writer->SetOrderKey({.major = piece.input, .minor = piece.first});
      writer->Copy(source, piece.first, piece.last, [&](std::uint64_t entries) { return worker.Advance(entries); });
    });
    copied += worker.Done();
  };
  team.Run(plan.Entries(), work, [&] { return file.GetFailure(); });
  if (const std::uint64_t total = team.group.Sum(copied); total != plan.Entries()) {
    throw Agreed<Error>(Format("{} entries were copied of {}; did an input change?", total, plan.Entries()));
  }
}

}  // namespace

WriteResult Copy(const Team& team, const CopyJob& job) {
  const Group& group = team.group;
  group.Together([&] { RequireDistinct(job.inputs.paths, {job.output}, job.inputs.options.trace); });
  InputRequest request = job.inputs;
  request.compression = job.options.compression;
  request.wantsOneDataset = !request.columns.empty();
  const InputPlan plan = PlanInputs(group, request);

  const auto fill = [&](File& file) {
    if (group.IsRoot()) WarnOfUnusedSizes(plan, file.GetOptions());
    // First, so that what cannot be carried over fails the copy before any entry is read.
    group.Together([&] {
      if (!group.IsRoot() || !request.datasets.empty()) return;
      std::set<std::string> names;
      for (const std::string& path : request.paths) CarryObjects(plan.inputs, path, names, file);
      if (plan.datasets.empty() && names.empty()) throw Error("there is nothing to copy: the inputs hold no objects");
    });
    CopyDatasets(team, plan, file);
    group.Together([&] { plan.inputs.Finish(); });
  };
  return TimeWrite(group, [&] { return WriteFile(group, job.output, job.options, fill); });
}

}  // namespace sheaf::workloads

#include "workloads/skim/skim.hpp"

#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <atomic>

#include "workloads/common/several_outputs.hpp"

namespace sheaf::workloads {
namespace {

Dataset AddEvents(File& file) { return file.AddDataset(SkimEvent::kDataset, MakeModel(SkimEvent().Columns())); }

WriteResult Total(const Group& group, const SkimPlan& plan, const std::vector<WriteResult>& parts) {
  WriteResult result = parts.empty() ? WriteResult() : parts.front();
  result.summary = SumUp(group, parts);
  result.outputs = plan.Outputs();
  return result;
}

}  // namespace

WriteResult SkimTogether(const Team& team, const SkimPlan& plan, const WriteOptions& options) {
  std::vector<File*> files;
  std::vector<Dataset> datasets;
  const auto work = [&](Worker& worker) {
    const auto share = plan.ShareOf(worker);
    for (std::size_t i = 0; i < share.size() && worker.Advance(0); ++i) {
      if (share[i].empty()) continue;
      Writer writer = datasets[i].CreateWriter();
      writer.SetOrderKey({.major = worker.Index()});
      SkimInto(writer, share[i], worker);
    }
  };
  const Watch watch = [&]() -> std::optional<std::string> {
    for (const File* file : files) {
      if (auto failure = file->GetFailure()) return failure;
    }
    return std::nullopt;
  };

  // All outputs are open at once, so that no worker waits at the end of a partition.
  std::vector<WriteResult> parts(plan.partitions.size());
  const std::function<void(std::size_t)> openFrom = [&](std::size_t index) {
    if (index == parts.size()) {
      team.Run(plan.entries, work, watch);
      return;
    }
    parts[index] = WriteFile(team.group, plan.partitions[index].output, options, [&](File& file) {
      files.push_back(&file);
      datasets.push_back(AddEvents(file));
      openFrom(index + 1);
    });
  };
  openFrom(0);
  return Total(Group(), plan, parts);
}

WriteResult SkimSeparately(const Team& team, const SkimPlan& plan, const WriteOptions& options) {
  std::vector<const SkimPartition*> mine;
  for (std::size_t i = team.group.Rank(); i < plan.partitions.size(); i += team.group.Size()) {
    mine.push_back(&plan.partitions[i]);
  }
  std::vector<WriteResult> parts(mine.size());
  std::atomic<std::size_t> next = 0;
  team.Run(plan.entries, [&](Worker& worker) {
    for (std::size_t i = next++; i < mine.size() && worker.Advance(0); i = next++) {
      try {
        parts[i] = WriteFile(Group(), mine[i]->output, options, [&](File& file) {
          Writer writer = AddEvents(file).CreateWriter();
          SkimInto(writer, mine[i]->inputs, worker);
          if (!worker.Advance(0)) throw Error("stopped, as the job has failed");
        });
      } catch (const Error&) {
        if (worker.Advance(0)) throw;  // Otherwise it would hide the cause.
      }
    }
  });
  return Total(team.group, plan, parts);
}

}  // namespace sheaf::workloads

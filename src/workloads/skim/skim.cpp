#include "workloads/skim/skim.hpp"

#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <atomic>

#include "sheaf/base/url.hpp"
#include "workloads/common/several_outputs.hpp"

namespace sheaf::workloads {
namespace {

Dataset AddEvents(File& file) { return file.AddDataset(SkimEvent::kDataset, MakeModel(SkimEvent().Columns())); }

/// What a later run must repeat to resume this one.
WriteOptions Resumable(WriteOptions options, const SkimPartition& partition) {
  options.identity = "skim";
  for (const SkimPiece& input : partition.inputs) options.inputs.emplace_back(Redact(input.url), input.version);
  return options;
}

/// Each cluster says which entries of the partition it stands for.
void SkimCovering(Writer& writer, std::span<const SkimPiece> pieces, Worker& worker) {
  SkimEvent event;
  const auto entry = writer.CreateEntry();
  Bind(*entry, event.Columns());
  const auto isApart = [](const SkimPiece& one, const SkimPiece& next) {
    return one.position + one.last - one.first != next.position;
  };
  while (!pieces.empty() && worker.Advance(0)) {
    const auto last = std::ranges::adjacent_find(pieces, isApart);
    const std::size_t count = last == pieces.end() ? pieces.size() : last - pieces.begin() + 1;
    writer.CoverFrom(pieces.front().position);
    SkimPieces(pieces.first(count), event, worker, [&](std::uint64_t passed) {
      writer.Skip(passed);
      writer.Fill(*entry);
    });
    pieces = pieces.subspan(count);
  }
}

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
  SkimPlan left = plan;
  const auto work = [&](Worker& worker) {
    const auto share = left.ShareOf(worker);
    for (std::size_t i = 0; i < share.size() && worker.Advance(0); ++i) {
      if (share[i].empty()) continue;
      Writer writer = datasets[i].CreateWriter();
      SkimCovering(writer, share[i], worker);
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
      team.Run(left.entries, work, watch);
      return;
    }
    const SkimPartition& partition = plan.partitions[index];
    parts[index] = WriteFile(team.group, partition.output, Resumable(options, partition), [&](File& file) {
      files.push_back(&file);
      datasets.push_back(AddEvents(file));
      left.entries -= left.partitions[index].LeaveOut(datasets.back().GetCovered());
      openFrom(index + 1);
    });
  };
  openFrom(0);
  WriteResult result = Total(Group(), plan, parts);
  result.resumedEntries = plan.entries - left.entries;
  return result;
}

WriteResult SkimSeparately(const Team& team, const SkimPlan& plan, const WriteOptions& options) {
  std::vector<const SkimPartition*> mine;
  for (std::size_t i = team.group.Rank(); i < plan.partitions.size(); i += team.group.Size()) {
    mine.push_back(&plan.partitions[i]);
  }
  std::vector<WriteResult> parts(mine.size());
  std::atomic<std::size_t> next = 0;
  std::atomic<std::uint64_t> resumed = 0;
  team.Run(plan.entries, [&](Worker& worker) {
    for (std::size_t i = next++; i < mine.size() && worker.Advance(0); i = next++) {
      try {
        parts[i] = WriteFile(Group(), mine[i]->output, Resumable(options, *mine[i]), [&](File& file) {
          const Dataset dataset = AddEvents(file);
          SkimPartition left = *mine[i];
          const std::uint64_t done = left.LeaveOut(dataset.GetCovered());
          resumed += done;
          worker.Advance(done);
          Writer writer = dataset.CreateWriter();
          SkimCovering(writer, left.inputs, worker);
          if (!worker.Advance(0)) throw Error("stopped, as the job has failed");
        });
      } catch (const Error&) {
        if (worker.Advance(0)) throw;  // Otherwise it would hide the cause.
      }
    }
  });
  WriteResult result = Total(team.group, plan, parts);
  result.resumedEntries = team.group.Sum(resumed);
  return result;
}

}  // namespace sheaf::workloads

#include "workloads/skim/plan.hpp"

#include <algorithm>

#include "workloads/common/input_plan.hpp"
#include "workloads/common/several_outputs.hpp"

namespace sheaf::workloads {

std::uint64_t SkimPartition::LeaveOut(const std::vector<Range>& covered) {
  std::uint64_t done = 0;
  std::uint64_t start = 0;
  for (const SkimPiece& whole : std::exchange(inputs, {})) {
    done += whole.last;
    for (const auto& [first, last] : Remaining({start, start + whole.last}, covered)) {
      inputs.push_back({whole.url, whole.version, whole.options, first - start, last - start, first});
      done -= last - first;
    }
    start += whole.last;
  }
  return done;
}

std::vector<std::string> SkimPlan::Outputs() const {
  std::vector<std::string> outputs;
  for (const SkimPartition& partition : partitions) outputs.push_back(partition.output);
  return outputs;
}

SkimPlan SkimPlan::Separated() const {
  SkimPlan plan{.partitions = {}, .entries = entries};
  for (const SkimPartition& partition : partitions) {
    for (std::size_t i = 0; i < partition.inputs.size(); ++i) {
      plan.partitions.push_back(
          {.output = LabelledPath(partition.output, std::to_string(i)), .inputs = {partition.inputs[i]}});
    }
  }
  return plan;
}

std::vector<std::vector<SkimPiece>> SkimPlan::ShareOf(const Worker& worker) const {
  std::vector<std::vector<SkimPiece>> share;
  std::uint64_t start = 0;
  for (const SkimPartition& partition : partitions) {
    std::vector<SkimPiece>& pieces = share.emplace_back();
    for (const SkimPiece& input : partition.inputs) {
      const auto [first, last] = worker.ShareWithin(entries, start, input.last - input.first);
      start += input.last - input.first;
      if (first == last) continue;
      pieces.push_back(
          {input.url, input.version, input.options, input.first + first, input.first + last, input.position + first});
    }
  }
  return share;
}

SkimPlan SkimPlan::Make(const std::vector<SkimInput>& inputs, const std::string& output) {
  SkimPlan plan;
  std::vector<std::string> names;
  for (const auto& [name, path] : inputs) {
    const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (index == names.size()) {
      names.push_back(name);
      plan.partitions.push_back({.output = name.empty() ? output : LabelledPath(output, name), .inputs = {}});
    }
    plan.partitions[index].inputs.push_back({.url = path});
  }
  return plan;
}

void SkimPlan::Examine(const Group& group, const ReadOptions& options) {
  InputRequest request;
  request.datasets = {SkimEvent::kDataset};
  request.options = options;
  for (const BoundColumn& column : SkimEvent().Columns()) request.columns.emplace_back(column.name);
  std::vector<SkimPiece*> inputs;
  for (SkimPartition& partition : partitions) {
    for (SkimPiece& input : partition.inputs) request.paths.push_back(inputs.emplace_back(&input)->url);
  }
  const InputPlan found = PlanInputs(group, request);
  found.inputs.Finish();
  entries = found.Entries();
  for (const DatasetPlan::Part& part : found.datasets.front().parts) {
    inputs[part.input]->version = found.versions[part.input];
    inputs[part.input]->options = &options;
    inputs[part.input]->last = part.entries;
  }
}

std::uint64_t SkimPieces(std::span<const SkimPiece> pieces, SkimEvent& event, Worker& worker,
                         const std::function<void(std::uint64_t)>& fill) {
  constexpr std::uint64_t kEntriesPerReport = 1024;
  std::uint64_t kept = 0;
  std::uint64_t passed = 0;
  for (const SkimPiece& piece : pieces) {
    ColumnReader reader(piece.url, piece.version, *piece.options, SkimEvent::kDataset, event.Columns(), piece.first,
                        piece.last);
    for (std::uint64_t next = piece.first; next < piece.last;) {
      const std::uint64_t count = std::min(kEntriesPerReport, piece.last - next);
      for (const std::uint64_t end = next + count; next < end; ++next) {
        if (!event.Select(reader, next)) {
          ++passed;
          continue;
        }
        fill(std::exchange(passed, 0));
        ++kept;
      }
      if (!worker.Advance(count)) return kept;
    }
  }
  return kept;
}

}  // namespace sheaf::workloads

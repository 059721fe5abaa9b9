#include "workloads/skim_plan.hpp"

#include <algorithm>
#include <filesystem>
#include <format>
#include <set>

#include "workloads/input_plan.hpp"
#include "workloads/several_outputs.hpp"

namespace sheaf::workloads {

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
  const auto [first, last] = worker.Share(entries);
  std::vector<std::vector<SkimPiece>> share;
  std::uint64_t start = 0;
  for (const SkimPartition& partition : partitions) {
    std::vector<SkimPiece>& pieces = share.emplace_back();
    for (const SkimPiece& input : partition.inputs) {
      const std::uint64_t from = std::max(first, start);
      const std::uint64_t to = std::min(last, start + input.last);
      if (from < to) pieces.push_back({input.path, input.rootName, from - start, to - start});
      start += input.last;
    }
  }
  return share;
}

void SkimPlan::RequireDistinct() const {
  const auto place = [](const std::string& path) {
    std::error_code error;
    const auto canonical = std::filesystem::canonical(path, error);
    return error ? path : canonical.string();
  };
  std::set<std::string> outputs;
  for (const std::string& output : Outputs()) outputs.insert({place(output), place(output + ".partial")});
  for (const SkimPartition& partition : partitions) {
    for (const SkimPiece& input : partition.inputs) {
      if (!outputs.contains(place(input.path))) continue;
      throw UsageError(std::format("an output would replace the input '{}'; name another", input.path));
    }
  }
}

SkimPlan PlanSkim(const Group& group, const std::vector<SkimInput>& inputs, const std::string& output) {
  InputRequest request;
  request.datasets = {SkimEvent::kDataset};
  for (const SkimInput& input : inputs) request.paths.push_back(input.path);
  for (const BoundColumn& column : SkimEvent().Columns()) request.columns.emplace_back(column.name);
  const DatasetPlan found = PlanInputs(group, request).datasets.front();

  SkimPlan plan{.partitions = {}, .entries = found.Entries()};
  std::vector<std::string> names;
  for (const DatasetPlan::Part& part : found.parts) {
    const auto& [name, path] = inputs[part.input];
    const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (index == names.size()) {
      names.push_back(name);
      plan.partitions.push_back({.output = name.empty() ? output : LabelledPath(output, name), .inputs = {}});
    }
    plan.partitions[index].inputs.push_back({.path = path, .rootName = path, .first = 0, .last = part.entries});
  }
  return plan;
}

std::uint64_t SkimPieces(std::span<const SkimPiece> pieces, SkimEvent& event, Worker& worker,
                         const std::function<void()>& fill) {
  constexpr std::uint64_t kEntriesPerReport = 1024;
  std::uint64_t kept = 0;
  for (const SkimPiece& piece : pieces) {
    const auto reading = [&](const auto& step) {
      try {
        return step();
      } catch (const std::exception& error) {
        throw Error(std::format("cannot read '{}': {}", piece.path, Describe(error)));
      }
    };
    const auto reader = reading([&] {
      return ColumnReader::Open(piece.rootName, SkimEvent::kDataset, event.Columns(), piece.first, piece.last);
    });
    for (std::uint64_t next = piece.first; next < piece.last;) {
      const std::uint64_t count = std::min(kEntriesPerReport, piece.last - next);
      for (const std::uint64_t end = next + count; next < end; ++next) {
        if (!reading([&] { return event.Select(*reader, next); })) continue;
        fill();
        ++kept;
      }
      if (!worker.Advance(count)) return kept;
    }
  }
  return kept;
}

}  // namespace sheaf::workloads

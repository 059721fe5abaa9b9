#include "workloads/skim/skim.hpp"

#include <glob.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

#include "baselines/root_output.hpp"
#include "baselines/skim.hpp"
#include "cli/commands.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/route.hpp"
#include "sheaf/version.hpp"
#include "workloads/common/several_outputs.hpp"

namespace sheaf::cli {
namespace {

struct Mode {
  std::string_view name;
  decltype(&workloads::SkimTogether) skim;
  bool isRoots;
};

constexpr std::array kModes{Mode{"parallel", workloads::SkimTogether, false},
                            Mode{"separate", workloads::SkimSeparately, false},
                            Mode{"imt", baselines::SkimWithImt, true},
                            Mode{"hadd", baselines::SkimWithHadd, true},
                            Mode{"buffer-merger", baselines::SkimWithBufferMerger, true},
                            Mode{"root-parallel", baselines::SkimWithParallelWriter, true}};

struct SkimArguments {
  std::vector<std::string> inputs;
  Arguments::Writing writing;
  Arguments::Reading reading;
  Arguments::Parallel parallel;
  Arguments::Common common;
  std::string mode = "parallel";
  bool resume = false;
};

/// The shell cannot expand a pattern behind "NAME=". One that matches nothing stays, to fail as a missing file.
std::vector<std::string> ExpandPattern(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths{pattern};
  std::error_code ignored;
  if (!std::filesystem::exists(pattern, ignored) && glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return paths;
}

std::vector<workloads::SkimInput> ParseInputs(const std::vector<std::string>& words) {
  std::vector<workloads::SkimInput> inputs;
  for (const std::string& word : words) {
    const auto end = std::ranges::find_if_not(
        word, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '-'; });
    std::error_code ignored;
    if (end == word.begin() || end == word.end() || *end != '=' || std::filesystem::exists(word, ignored)) {
      inputs.push_back({.partition = "", .path = word});
      continue;
    }
    for (const std::string& path : ExpandPattern({end + 1, word.end()})) {
      inputs.push_back({.partition = {word.begin(), end}, .path = path});
    }
  }
  const auto named = std::ranges::count_if(inputs, [](const auto& input) { return !input.partition.empty(); });
  if (named != 0 && named != std::ssize(inputs)) {
    throw UsageError("only some inputs name a partition; write all as NAME=PATH, or none");
  }
  return inputs;
}

void CheckMode(const Mode& mode, const WriteOptions& options, const Group& group) {
  const std::string choice = Format("--mode {}", mode.name);
  if (mode.isRoots) {
    if (group.Size() > 1) throw UsageError(choice + " is for one process; use --threads, not several ranks");
    if (options.resume) throw UsageError(choice + " writes with ROOT, and cannot be resumed");
    baselines::RequireKnownToRoot(options, {"compression", "cluster_size", "page_size", "same_page_merging"}, choice);
  } else if (mode.name == "separate" && options.strategy != "auto" && options.strategy != "local") {
    throw UsageError("with --mode separate nothing is shared, so the strategy must be local");
  }
}

void Run(const SkimArguments& given, Job& job) {
  WriteOptions options = given.writing.Resolve(job);
  options.resume = given.resume;
  const ReadOptions reading = given.reading.Resolve(job);
  const Group& group = job.GetGroup();
  const Mode& mode = *std::ranges::find(kModes, given.mode, &Mode::name);
  CheckMode(mode, options, group);
  std::vector<workloads::SkimInput> inputs;
  std::vector<std::string> dataFiles;
  group.Together([&] { inputs = ParseInputs(given.inputs); });
  for (const workloads::SkimInput& input : inputs) dataFiles.push_back(input.path);
  std::vector<std::string> shown;
  std::ranges::transform(dataFiles, std::back_inserter(shown), Redact);
  group.RequireEqual("the inputs", shown);  // A pattern may match other files on another node.

  auto plan = workloads::SkimPlan::Make(inputs, given.writing.output);
  const std::size_t partitions = plan.partitions.size();
  if (mode.name == "separate") plan = plan.Separated();
  group.Together([&] {
    if (group.IsRoot()) workloads::RequireDistinct(dataFiles, plan.Outputs(), reading.trace);
  });
  std::ranges::copy(plan.Outputs(), std::back_inserter(dataFiles));
  const ResultRecord record(job, "skim", given.common.json, dataFiles);
  Initialize();
  plan.Examine(group, reading);

  const workloads::Team team = job.MakeTeam(given.parallel.threads, given.parallel.showsProgress);
  const auto result = workloads::TimeWrite(group, [&] { return mode.skim(team, plan, options); });
  group.Together(RoutedTraffic);  // Completes the cache and the trace.
  record.Report(
      result, team.threads,
      {{"mode", mode.name}, {"inputs", inputs.size()}, {"input_entries", plan.entries}, {"partitions", partitions}});
}

}  // namespace

Action DeclareSkim(Arguments arguments) {
  const auto given = std::make_shared<SkimArguments>();
  std::vector<std::string> modes;
  for (const Mode& mode : kModes) modes.emplace_back(mode.name);
  arguments.Inputs("IN", given->inputs, "NanoAOD as TTree or RNTuple; NAME=IN puts it into the output out.NAME.root");
  arguments.Add(given->writing);
  arguments.Choice("--mode", given->mode, modes,
                   "parallel (default): one output for all writers; separate: one for each input; the others are "
                   "ROOT's own ways, to compare");
  arguments.Flag("--resume", given->resume, "Continue what a killed run of this command left");
  arguments.Add(given->reading);
  arguments.Add(given->parallel);
  arguments.Add(given->common);
  arguments.Examples(
      "  mpirun -n 4 sheaf skim nanoaod*.root -o skim.root --threads 2\n"
      "  sheaf skim 'ttbar=tt/*.root' 'wjets=w/*.root' -o skim.root --threads 8 --mode hadd");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

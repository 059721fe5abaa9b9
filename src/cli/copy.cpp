#include "workloads/copy/copy.hpp"

#include <memory>

#include "baselines/hadd.hpp"
#include "baselines/import.hpp"
#include "cli/commands.hpp"
#include "cli/common/list_file.hpp"
#include "cli/common/result_record.hpp"
#include "cli/common/task_keys.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/shared_file.hpp"
#include "sheaf/version.hpp"

namespace sheaf::cli {
namespace {

struct CopyArguments {
  workloads::InputRequest inputs;
  std::vector<std::string> drops;
  std::vector<std::string> renames;
  bool skipsBad = false;
  bool keepsClusters = false;
  std::optional<std::string> maxSize;
  std::optional<std::string> task;
  bool resume = false;
  std::string baseline;
  Arguments::Writing writing;
  Arguments::Reading reading;
  Arguments::Parallel parallel;
  Arguments::Common common;
};

/// Collective.
bool IsDone(const workloads::CopyJob& copy, const Group& group) {
  const Bytes answer = group.OnRoot(
      [&] { return SharedFile::Join(copy.output, copy.options).Done().contains(copy.task.value()) ? "done" : ""; });
  return !answer.empty();
}

std::uint64_t ParseMaxSize(const std::string& text) {
  try {
    return ParseSize(text);
  } catch (const Error& error) {
    throw UsageError(Format("option max-size: {}", error.what()));
  }
}

/// Collective.
workloads::CopyJob MakeCopyJob(const CopyArguments& given, Job& job) {
  workloads::CopyJob copy{.inputs = given.inputs, .skipsBad = given.skipsBad, .output = given.writing.output};
  Arguments::Writing writing = given.writing;
  // It is no write option, since only a copy knows all fields beforehand.
  copy.keepsCommon = writing.given.contains("schemas") && Normalize(writing.given.at("schemas")) == "common";
  if (copy.keepsCommon) writing.given["schemas"] = "same";
  copy.options = writing.Resolve(job);
  copy.options.resume = given.resume;
  copy.keepsClusters = given.keepsClusters;
  copy.hasClusterSize = writing.given.contains("cluster_size");
  copy.hasPageSize = writing.given.contains("page_size");
  const Group& group = job.GetGroup();
  group.Together([&] {
    if (given.task) copy.task = ParseKey(*given.task);
    if (given.maxSize) copy.maxSize = ParseMaxSize(*given.maxSize);
  });
  // What a sweep recommends is for the ranks of one job.
  if (copy.task && !writing.given.contains("strategy")) copy.options.strategy = "auto";
  copy.inputs.options = given.reading.Resolve(job);
  copy.inputs.paths = ExpandInputs(group, given.inputs.paths, copy.inputs.options);
  copy.inputs.columns = ExpandLists(group, given.inputs.columns, "column");
  copy.drops = ExpandLists(group, given.drops, "column");
  copy.renames = ExpandLists(group, given.renames, "column");
  return copy;
}

Json OmissionsAsJson(const workloads::CopyJob& copy, const workloads::Omissions& omissions) {
  Json fields = Json::object();
  if (copy.skipsBad) fields["skipped"] = Json::array();
  for (const auto& [path, reason] : omissions.skipped)
    fields["skipped"].push_back({{"input", path}, {"reason", reason}});
  for (const auto& [dataset, name] : omissions.leftOut)
    fields["left_out"].push_back({{"dataset", dataset}, {"field", name}});
  return fields;
}

void Run(const CopyArguments& given, Job& job) {
  const workloads::CopyJob copy = MakeCopyJob(given, job);
  std::vector<std::string> dataFiles = copy.inputs.paths;
  dataFiles.push_back(copy.output);
  for (const std::string& word : given.inputs.paths) {
    if (word.starts_with('@')) dataFiles.push_back(word.substr(1));
  }
  const ResultRecord record(job, "copy", given.common.json, dataFiles);
  if (copy.task && given.resume && !copy.maxSize && IsDone(copy, job.GetGroup())) {
    job.Print(Format("{}: task {} is done already", copy.output, copy.task->Show()));
    record.Write(ToJson(Summary(), 0));
    return;
  }
  if (given.baseline == "root") Initialize();
  const workloads::Team team = job.MakeTeam(given.parallel.threads, given.parallel.showsProgress);
  if (given.baseline == "hadd") {
    const workloads::WriteResult merged = baselines::MergeWithHadd(team, copy);
    record.Report(merged, 1, {{"baseline", given.baseline}}, {{"peak_rss_bytes", baselines::PeakRssOfChildren()}});
    return;
  }
  if (given.baseline == "root") {
    record.Report(baselines::ImportWithRoot(team, copy), team.threads, {{"baseline", given.baseline}});
    return;
  }
  const workloads::CopyResult result = workloads::Copy(team, copy);
  record.Report(result.written, team.threads, {{"schemas", copy.keepsCommon ? "common" : copy.options.schemas}},
                OmissionsAsJson(copy, result.omissions));
}

}  // namespace

Action DeclareCopy(Arguments arguments) {
  const auto given = std::make_shared<CopyArguments>();
  arguments.Inputs("IN", given->inputs.paths,
                   "ROOT files, URLs, or @LIST with one on each line; they are copied in this order");
  arguments.Add(given->writing);
  arguments.List("--dataset", "NAME,...", given->inputs.datasets,
                 "Copy these RNTuples or TTrees, and no other objects");
  arguments.List("--columns", "PATTERN,...", given->inputs.columns,
                 "Copy these top-level fields or branches; * and ? match, and DATASET: may come first");
  arguments.List("--drop", "PATTERN,...", given->drops, "Leave out these; NAME:* is a whole dataset or object");
  arguments.List("--rename", "OLD=NEW,...", given->renames,
                 "Rename columns or datasets; a * in both keeps what it matches");
  arguments.Flag("--skip-bad", given->skipsBad, "Read the inputs through first, and leave out those that fail");
  arguments.Flag("--keep-clusters", given->keepsClusters, "Neither join nor cut the clusters and pages of RNTuples");
  arguments.Optional("--max-size", "SIZE", given->maxSize,
                     "Write OUT.0000.root, OUT.0001.root, ..., none larger than this");
  arguments.Optional("--task", "KEY", given->task,
                     "Be one task of a file that many jobs share, which 'sheaf commit' then publishes");
  arguments.Flag("--resume", given->resume,
                 "Continue what a killed run of this command left; skip a task that is done");
  arguments.Choice("--baseline", given->baseline, {"root", "hadd"},
                   "Let ROOT's RNTupleImporter or hadd do the work, to compare");
  arguments.Add(given->reading);
  arguments.Add(given->parallel);
  arguments.Add(given->common);
  arguments.Examples(
      "  mpirun -n 2 sheaf copy nanoaod.root -o out.root --threads 2 --direct-io\n"
      "  sheaf copy part*.root -o jets.root --dataset Events --columns 'nJet,Jet_*' --compression lz4\n"
      "  sheaf copy @files.txt -o all.root --schemas union --drop 'Events:L1_*' --skip-bad --max-size 4GB\n"
      "  sheaf copy part$SLURM_ARRAY_TASK_ID.root -o all.root --task $SLURM_ARRAY_TASK_ID");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

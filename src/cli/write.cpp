#include <memory>

#include "baselines/synthetic.hpp"
#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/version.hpp"
#include "workloads/generate/generate.hpp"
#include "workloads/simulate/particle_feed.hpp"
#include "workloads/synthetic/fed.hpp"

namespace sheaf::cli {
namespace {

struct WriteArguments {
  Arguments::Writing writing;
  Arguments::Parallel parallel;
  Arguments::Common common;
  std::optional<std::string> entries;
  std::optional<std::string> seconds;
  std::string events = "synthetic";
  std::string fill = "entry";
  std::string baseline;
  bool separateFiles = false;
};

workloads::WriteResult Write(const WriteArguments& given, const workloads::Team& team,
                             const workloads::SyntheticJob& job) {
  const bool isRoot = !given.baseline.empty();
  if (isRoot) baselines::RequireFitForRoot(team, job);
  if (given.events == "synthetic") {
    if (isRoot) return baselines::WriteWithRoot(team, job);
    return given.separateFiles ? workloads::WriteSyntheticSeparately(team, job) : workloads::WriteSynthetic(team, job);
  }
  workloads::Feeds feeds(team, job.entriesPerWriter, [&](std::uint64_t writer) {
    if (given.events == "nanoaod") return workloads::MakeFeed(workloads::MakeNanoAod(), 1);
    return workloads::MakeParticleFeed(writer, job.entriesPerWriter, job.options.pageSize);
  });
  return isRoot ? baselines::WriteFedWithRoot(team, job, feeds) : workloads::WriteFed(team, job, feeds);
}

double ParseSeconds(const std::string& text) {
  constexpr double kWeek = 7 * 86400;
  std::string word = Normalize(text);
  if (word.ends_with('s')) word.pop_back();
  const double seconds = ParseReal(Normalize(word)).value_or(0);
  if (seconds > 0 && seconds <= kWeek) return seconds;
  throw UsageError(Format("option seconds: '{}' is not a number above 0 and up to {:.0f}", text, kWeek));
}

void Run(const WriteArguments& given, Job& job) {
  if (!given.entries && !given.seconds)
    throw UsageError("--entries is required, or --seconds; see 'sheaf write --help'");
  const auto seconds = given.seconds ? std::optional(ParseSeconds(*given.seconds)) : std::nullopt;
  const workloads::SyntheticJob synthetic{.output = given.writing.output,
                                          .entriesPerWriter = ParseCount("entries", given.entries.value_or("1e12")),
                                          .options = given.writing.Resolve(job),
                                          .fillsBatches = given.fill == "batch"};
  if (!given.baseline.empty() && synthetic.fillsBatches) throw UsageError("ROOT cannot fill batches; leave out --fill");
  if (given.separateFiles && !given.baseline.empty())
    throw UsageError("--separate-files and --baseline exclude each other");
  if (given.separateFiles && synthetic.options.strategy != "auto" && synthetic.options.strategy != "local") {
    throw UsageError("with --separate-files nothing is shared, so the strategy must be local");
  }
  if (given.events != "synthetic" && (given.separateFiles || synthetic.fillsBatches)) {
    throw UsageError("--fill batch and --separate-files are for the synthetic events");
  }
  const ResultRecord record(job, "write", given.common.json, {synthetic.output});
  if (!given.baseline.empty()) Initialize();
  workloads::Team team = job.MakeTeam(given.parallel.threads, given.parallel.showsProgress);
  team.seconds = seconds;

  record.Report(Write(given, team, synthetic), team.threads,
                {{"events", given.events},
                 {"fill", given.fill},
                 {"seconds", OrNull(seconds)},
                 {"separate_files", given.separateFiles},
                 {"baseline", given.baseline.empty() ? Json() : Json(given.baseline)}});
}

}  // namespace

Action DeclareWrite(Arguments arguments) {
  const auto given = std::make_shared<WriteArguments>();
  arguments.Add(given->writing);
  arguments.Optional("--entries", "N", given->entries, "Entries for each writer (rank x thread)");
  arguments.Optional("--seconds", "N", given->seconds, "Fill for so long, or until --entries are done, and commit");
  arguments.Add(given->parallel);
  arguments.Choice("--events", given->events, {"synthetic", "nanoaod", "particles"}, "What is written");
  arguments.Choice("--fill", given->fill, {"entry", "batch"}, "How entries are filled");
  arguments.Flag("--separate-files", given->separateFiles,
                 "Each writer writes its own file: out.0.root, out.1.root, ...");
  arguments.Choice("--baseline", given->baseline, {"root"}, "Write with ROOT's own writer, to compare");
  arguments.Add(given->common);
  arguments.Examples(
      "  mpirun -n 4 sheaf write -o out.root --entries 1000000 --strategy one-sided --direct-io\n"
      "  srun sheaf write -o $SCRATCH/out.root --seconds 30\n"
      "  sheaf write -o /dev/null --entries 1e7 --threads 2 --compression none --json result.json\n"
      "  sheaf write -o /dev/null --entries 1e7 --threads 2 --baseline root");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

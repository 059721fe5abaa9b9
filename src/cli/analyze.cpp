// The analyses are RDataFrame code in Python, as Dask needs it. This file checks the command line and becomes Python.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <memory>

#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/read/option_table.hpp"
#include "sheaf/storage/descriptor.hpp"
#include "sheaf/version.hpp"
#include "workloads/common/installation.hpp"
#include "workloads/common/several_outputs.hpp"
#include "workloads/common/team_inputs.hpp"

namespace sheaf::cli {
namespace {

namespace fs = std::filesystem;

struct AnalyzeArguments {
  std::string analysis;
  std::vector<std::string> inputs;
  Arguments::Reading reading;
  Arguments::Common common;
  std::string mode = "threads";
  std::string pin = "none";
  std::string output, baseline, repeat;
  std::string threads, workers, tasks, nodes, startTimeout;
  std::vector<std::string> hosts;
  std::string scheduler, listen, ssh, remotePython;
};

Json CountOr(const char* option, const std::string& text, const Json& otherwise) {
  return text.empty() ? otherwise : Json(ParseCount(option, text, 1, 1e6));
}

void CheckMode(const AnalyzeArguments& given) {
  const auto only = [&](bool isGiven, const char* option, const char* modes) {
    if (!isGiven || given.mode.starts_with(modes)) return;
    throw UsageError(Format("{} has no meaning with --mode {}; leave it out", option, given.mode));
  };
  only(!given.threads.empty() && given.threads != "1", "--threads", "threads");
  only(!given.workers.empty(), "--workers", "dask");
  only(!given.tasks.empty(), "--tasks", "dask");
  only(!given.startTimeout.empty(), "--start-timeout", "dask");
  only(given.pin != "none", "--pin", "dask");
  only(!given.hosts.empty(), "--hosts", "dask-ssh");
  only(!given.nodes.empty(), "--nodes", "dask-ssh");
  only(!given.listen.empty(), "--listen", "dask-ssh");
  only(!given.ssh.empty(), "--ssh", "dask-ssh");
  only(!given.remotePython.empty(), "--remote-python", "dask-ssh");
  only(!given.scheduler.empty(), "--scheduler", "dask-remote");
  if (given.mode == "dask-remote" && given.scheduler.empty()) throw UsageError("--mode dask-remote needs --scheduler");
  if (given.mode == "dask-ssh" && given.hosts.empty() && std::getenv("SLURM_JOB_NUM_NODES") == nullptr) {
    throw UsageError("--mode dask-ssh needs --hosts, or a Slurm allocation");
  }
  if (!given.hosts.empty() && !given.nodes.empty()) throw UsageError("--hosts and --nodes exclude each other");
  for (const std::string& host : given.hosts) {
    if (host.starts_with('-')) throw UsageError(Format("'{}' is no host; options of ssh go into --ssh", host));
  }
  if (!given.baseline.empty() && !given.reading.given.empty()) {
    throw UsageError("ROOT's own reading has none of the read options; leave them out with --baseline root");
  }
}

void CheckOutput(const AnalyzeArguments& given, const ReadOptions& reading) {
  if (given.output.empty()) return;
  workloads::RequireDistinct(given.inputs, {given.output}, reading.trace);
  std::error_code ignored;
  const fs::file_status status = fs::status(given.output, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw UsageError(Format("'{}' is not a regular file; name one for the histogram, or none", given.output));
  }
  if (access(FolderOf(given.output).c_str(), W_OK) != 0) {
    throw SystemError(Format("cannot write '{}'", given.output), errno);
  }
}

[[noreturn]] void BecomePython(Job& job, std::vector<std::string> words) {
  const fs::path library = workloads::LibraryPath();
  const char* formerPath = std::getenv("PYTHONPATH");
  const std::string path = (library.parent_path() / "sheaf" / "python").string();
  setenv("PYTHONPATH", (formerPath == nullptr ? path : path + ":" + formerPath).c_str(), 1);
  setenv("SHEAF_LIBRARY", library.c_str(), 1);

  const char* python = std::getenv("SHEAF_PYTHON");
  words.insert(words.begin(), {python == nullptr ? "python3" : python, "-P", "-m", "sheaf.analyze"});
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  if (job.GetGroup().UsesMpi()) MPI_Finalize();  // A launcher takes it amiss if its one task leaves without.
  execvp(arguments.front(), arguments.data());
  const SystemError error(Format("cannot start '{}'", words.front()), errno);
  job.PrintError(Error(Format("{}; name the Python that has PyROOT in SHEAF_PYTHON", error.what())));
  std::_Exit(1);
}

void Run(const AnalyzeArguments& given, Job& job) {
  const std::chrono::duration<double> started = std::chrono::steady_clock::now().time_since_epoch();
  const std::string analysis = Normalize(given.analysis);
  if (analysis != "b2hhh" && analysis != "ttbar") {
    throw UsageError(Format("there is no analysis '{}'; the analyses are b2hhh, ttbar", given.analysis));
  }
  if (job.GetGroup().Size() > 1) throw UsageError("analyze starts its own workers; run it once, not on several ranks");
  CheckMode(given);
  const ReadOptions reading = given.reading.Resolve(job);
  Json request{{"analysis", analysis},
               {"repeat", CountOr("repeat", given.repeat, 1)},
               {"baseline", given.baseline.empty() ? Json() : Json(given.baseline)},
               {"reading", given.reading.given},
               {"read_settings", ToJson(ListOptions(reading))},
               {"mode", given.mode},
               {"threads", CountOr("threads", given.threads, 1)},
               {"workers", CountOr("workers", given.workers, nullptr)},
               {"tasks", CountOr("tasks", given.tasks, nullptr)},
               {"pin", given.pin},
               {"hosts", given.hosts},
               {"nodes", CountOr("nodes", given.nodes, nullptr)},
               {"scheduler", given.scheduler},
               {"listen", given.listen},
               {"ssh", given.ssh.empty() ? "ssh -o BatchMode=yes" : given.ssh},
               {"remote_python", given.remotePython},
               {"timeout", CountOr("start-timeout", given.startTimeout, 300)},
               {"output", given.output},
               {"json", given.common.json},
               {"versions", GetVersions()},
               {"started", started.count()}};
  request["versions"]["build"] = kBuildId;

  CheckOutput(given, reading);
  std::vector<std::string> words = given.inputs;
  words.push_back(given.output);
  const ResultRecord checksItsPlace(job, "analyze", given.common.json, words);
  if (!reading.trace.empty()) workloads::TeamInputs(job.GetGroup(), reading, words).Finish();  // Starts it anew.
  words.pop_back();
  words.insert(words.begin(), request.dump());
  BecomePython(job, std::move(words));
}

}  // namespace

Action DeclareAnalyze(Arguments arguments) {
  const auto given = std::make_shared<AnalyzeArguments>();
  arguments.Input("ANALYSIS", given->analysis, "b2hhh or ttbar");
  arguments.Inputs("IN", given->inputs, "ROOT files or URLs, all TTrees or all RNTuples");
  arguments.Optional("-o,--output", "FILE", given->output, "Write the histogram into a ROOT file");
  arguments.Choice("--mode", given->mode, {"threads", "dask-local", "dask-ssh", "dask-remote"},
                   "Where events are processed (default: threads)");
  arguments.Optional("--threads", "N", given->threads, "For the mode threads (default: 1)");
  arguments.Optional("--workers", "N", given->workers,
                     "On each host (default: this one's cores); for dask-remote, how many to wait for");
  arguments.Optional("--tasks", "N", given->tasks, "Parts into which Dask cuts the input (default: one a core)");
  arguments.Choice("--pin", given->pin, {"none", "numa"}, "Pin each host's workers to its NUMA domains in turn");
  arguments.List("--hosts", "NAME,...", given->hosts,
                 "For dask-ssh; without, srun starts the workers in the allocation");
  arguments.Optional("--nodes", "N", given->nodes, "Use only so many nodes of the allocation");
  arguments.Optional("--listen", "ADDRESS", given->listen, "Where the hosts reach this one (default: its name)");
  arguments.Optional("--ssh", "COMMAND", given->ssh, "What reaches a host (default: ssh -o BatchMode=yes)");
  arguments.Optional("--remote-python", "COMMAND", given->remotePython, "What starts Python there (default: this one)");
  arguments.Optional("--scheduler", "ADDRESS", given->scheduler, "For dask-remote; or the scheduler's file");
  arguments.Optional("--start-timeout", "SECONDS", given->startTimeout, "How long to wait for workers (default: 300)");
  arguments.Optional("--repeat", "N", given->repeat, "Read the list of inputs so many times");
  arguments.Choice("--baseline", given->baseline, {"root"}, "Let ROOT open the inputs by itself, to compare");
  arguments.Add(given->reading);
  arguments.Add(given->common);
  arguments.Examples(
      "  sheaf analyze b2hhh b2hhh.root --threads 8 -o mass.root\n"
      "  sheaf analyze ttbar root://server//ttbar.root --mode dask-local --workers 16 --pin numa --cache "
      "$SCRATCH/cache\n"
      "  salloc -N 4 sheaf analyze ttbar part*.root --mode dask-ssh --workers 64 --json result.json");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

#include <algorithm>
#include <array>
#include <csignal>
#include <string_view>

#include "cli/commands.hpp"
#include "cli/common/root_messages.hpp"
#include "cli/common/signals.hpp"
#include "cli/common/standard_streams.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/rootio/objects.hpp"

namespace sheaf::cli {
namespace {

constexpr std::array kCommands{
    Command{"write", "Write the synthetic workload", DeclareWrite},
    Command{"copy", "Copy RNTuples and TTrees into one RNTuple file", DeclareCopy},
    Command{"status", "List the tasks of a shared file that are done, running or missing", DeclareStatus},
    Command{"commit", "Publish a shared file once its tasks are done", DeclareCommit},
    Command{"read", "Read a dataset, and print a digest of its values", DeclareRead},
    Command{"verify", "Check a file's keys, extents and checksums", DeclareVerify},
    Command{"recover", "Make a valid file of the complete clusters of an unfinished one", DeclareRecover},
    Command{"probe", "Try what a folder's file system or a store offers", DeclareProbe},
    Command{"store", "List or remove the datasets in an object store", DeclareStore},
    Command{"cache", "List, prune or clear a cache", DeclareCache},
    Command{"env", "Print the variables that put a cache under an existing RNTuple program", DeclareEnv},
    Command{"describe", "List the options, strategies and stores of this build", DeclareDescribe},
    Command{"generate", "Make a stand-in for the B2HHH or NanoAOD open data", DeclareGenerate},
    Command{"skim", "Keep the columns, events and objects of NanoAOD that a ttbar analysis needs", DeclareSkim},
    Command{"simulate", "Simulate top pairs with Pythia 8 and a toy detector, standing in for CMSSW", DeclareSimulate},
    Command{"analyze", "Run the B2HHH or ttbar analysis with RDataFrame, on threads or Dask", DeclareAnalyze},
};

/// For the commands that stop in order, until they have something to lose. The status 1 of another may be a verdict.
OnSignal FirstReaction(std::string_view command) {
  constexpr std::array kOrderly{"write", "copy", "commit", "read", "recover", "generate", "skim", "simulate"};
  return std::ranges::count(kOrderly, command) > 0 ? OnSignal::kExit : OnSignal::kDie;
}

}  // namespace
}  // namespace sheaf::cli

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // Passing `ulimit -f` is then a failed write like any other.
  sheaf::cli::HoldStandardStreams();
  const auto reaction = sheaf::cli::FirstReaction(argc > 1 ? argv[1] : "");
  HandleSignals(reaction);
  sheaf::cli::QuietenRoot();
  sheaf::rootio::DeferInterpreter();
  sheaf::cli::Job job;
  try {
    job.StartMpi();           // First, so that only rank 0 answers a wrong command line.
    HandleSignals(reaction);  // MPI may have loaded more libraries.
    sheaf::cli::RunCommandLine(sheaf::cli::kCommands, argc, argv, job);
    if (sheaf::IsStopRequested())
      job.Warn(std::string(sheaf::StopCause()) + " came too late to stop anything; the work is complete");
    sheaf::cli::RequirePrinted();
    return 0;
  } catch (const sheaf::UsageError& error) {
    job.PrintError(error);
    return 2;
  } catch (const std::exception& error) {
    job.PrintError(error);
    return 1;
  }
}

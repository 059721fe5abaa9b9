#include "cli/common/job.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <optional>

#include "cli/common/launcher.hpp"
#include "cli/common/signals.hpp"
#include "sheaf/base/clock.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"

namespace sheaf::cli {
namespace {

/// Whether every rank gets here: within five seconds, unless all are known to be on their way.
bool AllArrive(MPI_Comm comm, bool areOnTheirWay) {
  constexpr double kPatience = 5;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(comm, &request);
  const Stopwatch watch;
  int done = 0;
  for (Backoff backoff; done == 0 && (areOnTheirWay || watch.Seconds() < kPatience); backoff.Pause()) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  return done != 0;
}

}  // namespace

Job::~Job() {
  if (!ownsMpi_) return;
  group_.Free();
  if (failed_ != MPI_COMM_NULL) MPI_Comm_free(&failed_);
  MPI_Finalize();
}

void Job::StartMpi(bool isNeededAlone) {
  RequireLauncherVariables();
  if (ownsMpi_ || !(isNeededAlone || IsLaunched())) return;
  const auto tasks = LauncherTasks();
  ChoosePmixSecurity();
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
  ownsMpi_ = true;
  group_ = Group(MPI_COMM_WORLD);
  if (group_.Size() > 1) MPI_Comm_dup(MPI_COMM_WORLD, &failed_);
  if (tasks && *tasks > group_.Size()) {
    throw Error(
        Format("the launcher started {} tasks, but MPI sees {}; use a launcher that fits this MPI, such "
               "as srun --mpi=pmix, and let its environment through",
               *tasks, group_.Size()));
  }
}

workloads::Team Job::MakeTeam(int threads, bool showsProgress) {
  HandleSignals(OnSignal::kRequestStop);
  workloads::Team team{.group = group_, .threads = threads, .onProgress = {}, .interruption = {}};
  if (showsProgress) team.onProgress = [this](std::uint64_t done, std::uint64_t total) { bar_.Show(done, total); };
  team.interruption = []() -> std::optional<std::string> {
    return IsStopRequested() ? std::optional(DescribeStop()) : std::nullopt;
  };
  return team;
}

void Job::Print(const std::string& line) {
  bar_.Clear();
  if (group_.IsRoot()) std::cout << line + "\n" << std::flush;
}

void Job::Warn(const std::string& text) {
  bar_.Clear();
  PrintWarning(text);
}

void Job::PrintError(const std::exception& error) {
  bar_.Clear();
  if (failed_ != MPI_COMM_NULL && !AllArrive(failed_, group_.HasAgreedOn(error))) EndJob(group_.Comm(), error);
  // Names come from files too, and an error is one line.
  std::string line = "sheaf: " + Describe(error);
  std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  if (group_.IsRoot()) std::cerr << line + "\n";
}

}  // namespace sheaf::cli

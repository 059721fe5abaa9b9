#include "cli/common/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf::cli {
namespace {

/// The processes whose children are the tasks of a job: those of Open MPI 5 and 4, MPICH and Slurm.
constexpr std::array kLaunchers{"prterun", "prted", "mpirun",          "mpiexec",
                                "orterun", "orted", "hydra_pmi_proxy", "slurmstepd"};
/// What Apptainer and Singularity leave between the launcher and the program.
constexpr std::array kContainerRuntimes{"starter", "starter-suid"};

std::optional<std::int64_t> NumberIn(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? std::nullopt : ParseInteger(text);
}

/// What follows `key` on its line of /proc/PID/`file`, or nothing if that cannot be read.
std::string ProcessField(std::int64_t pid, const char* file, const std::string& key = "") {
  std::ifstream lines(Format("/proc/{}/{}", pid, file));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return "";
}

/// The launcher that started this process as one of its tasks, if it can be seen.
std::optional<std::string> ParentLauncher() {
  std::int64_t pid = getppid();
  while (std::ranges::count(kContainerRuntimes, ProcessField(pid, "comm")) != 0) {
    pid = ParseInteger(Normalize(ProcessField(pid, "status", "PPid:"))).value_or(0);
  }
  std::string name = ProcessField(pid, "comm");
  if (std::ranges::count(kLaunchers, name) == 0) return std::nullopt;
  // A batch script is a single task. Its daemon calls itself "slurmstepd: [12.batch]".
  if (ProcessField(pid, "cmdline").find(".batch]") != std::string::npos) return std::nullopt;
  return name;
}

}  // namespace

std::optional<std::int64_t> LauncherTasks() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto tasks = NumberIn(variable)) return tasks;
  }
  return std::nullopt;
}

bool IsLaunched() {
  // A step of one task without a process manager is how Slurm runs any plain command.
  return LauncherTasks().value_or(1) > 1 || NumberIn("OMPI_COMM_WORLD_SIZE") || NumberIn("PMIX_RANK") ||
         NumberIn("PMI_RANK") || NumberIn("PALS_RANKID");
}

void RequireLauncherVariables() {
  if (IsLaunched() || LauncherTasks() || NumberIn("SLURM_JOB_ID") || NumberIn("PMI_ID")) return;
  if (const auto launcher = ParentLauncher()) {
    throw Error(
        Format("{} started this process, but its variables are gone, so each task would work alone; let "
               "the environment through (no --cleanenv or env -i)",
               *launcher));
  }
}

void ChoosePmixSecurity() {
  const char* offered = std::getenv("PMIX_SECURITY_MODE");
  if (offered != nullptr && std::string_view(offered).find("native") != std::string_view::npos) {
    setenv("PMIX_MCA_psec", "native", 0);
  }
}

}  // namespace sheaf::cli

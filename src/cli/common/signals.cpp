#include "cli/common/signals.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "sheaf/base/stop.hpp"

namespace sheaf::cli {
namespace {

struct StopSignal {
  int number;
  const char* name;
};

constexpr std::array<StopSignal, 6> kStopSignals{{{SIGHUP, "SIGHUP"},
                                                  {SIGINT, "SIGINT"},
                                                  {SIGTERM, "SIGTERM"},
                                                  {SIGUSR1, "SIGUSR1"},
                                                  {SIGUSR2, "SIGUSR2"},
                                                  {SIGXCPU, "SIGXCPU"}}};

sigset_t ignoredByParent;
sigset_t blockedByParent;

void NoteInherited(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  sigset_t all;
  sigemptyset(&all);
  for (const StopSignal& stop : kStopSignals) {
    struct sigaction inherited{};
    sigaction(stop.number, nullptr, &inherited);
    if (inherited.sa_handler == SIG_IGN) sigaddset(&ignoredByParent, stop.number);
    sigaddset(&all, stop.number);
  }
  sigprocmask(SIG_BLOCK, &all, &blockedByParent);
}

// This runs before any library's constructor. ROOT's takes SIGUSR2, and that of UCX, which MPI loads, SIGHUP.
[[gnu::section(".preinit_array"), gnu::used]] constexpr auto* kFirstOfAll = &NoteInherited;

const char* NameOfSignal(int number) { return std::ranges::find(kStopSignals, number, &StopSignal::number)->name; }

[[noreturn]] void ExitNaming(const char* name, const char* rest) {
  const auto part = [](const char* text) { return iovec{const_cast<char*>(text), std::strlen(text)}; };
  const std::array line{part("sheaf: stopped by "), part(name), part(rest)};
  [[maybe_unused]] const ssize_t written = writev(STDERR_FILENO, line.data(), line.size());
  std::_Exit(1);
}

void Install(int number, void (*handler)(int), unsigned flags = 0) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_RESTART | flags);
  sigaction(number, &action, nullptr);
}

void WatchServers(int /*number*/) {
  static std::atomic<int> silentSeconds = 0;
  silentSeconds = ServerWait::WasSilent() ? silentSeconds + 1 : 0;
  if (silentSeconds >= kStopPatienceSeconds) ExitNaming(StopCause(), ", without waiting for a server that is silent\n");
  alarm(1);
}

void NoteStop(int number) {
  const bool isFirst = !IsStopRequested();
  RequestStop(NameOfSignal(number));
  if (!isFirst) return;  // Slurm and mpirun may each send one.
  Install(SIGALRM, WatchServers);
  WatchServers(SIGALRM);
}

}  // namespace

void HandleSignals(OnSignal reaction) {
  for (const StopSignal& stop : kStopSignals) {
    if (sigismember(&ignoredByParent, stop.number) == 1) {
      Install(stop.number, SIG_IGN);
    } else if (reaction == OnSignal::kDie) {
      Install(stop.number, SIG_DFL);
    } else if (reaction == OnSignal::kExit) {
      Install(stop.number, [](int number) { ExitNaming(NameOfSignal(number), "\n"); });
    } else {
      // A second Ctrl-C ends the process at once.
      Install(stop.number, NoteStop, stop.number == SIGINT ? SA_RESETHAND : 0U);
    }
  }
  pthread_sigmask(SIG_SETMASK, &blockedByParent, nullptr);
}

}  // namespace sheaf::cli

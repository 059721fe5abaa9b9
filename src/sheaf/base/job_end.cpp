#include "sheaf/base/job_end.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>

namespace sheaf {
namespace {

std::atomic<MPI_Comm> doomed = MPI_COMM_NULL;

[[noreturn]] void AbortRanks(MPI_Comm comm) {
  // A launcher drops the output that it has not passed on when it hears of the abort.
  constexpr auto kPause = std::chrono::milliseconds(20);
  std::fflush(nullptr);
  for (int unread = 0, round = 0; round < 100 && ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread > 0; ++round) {
    std::this_thread::sleep_for(kPause);
  }
  std::this_thread::sleep_for(5 * kPause);
  MPI_Abort(comm, 1);
  std::_Exit(1);
}

}  // namespace

void EndJob(MPI_Comm comm, const std::exception& cause) noexcept {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  std::fprintf(stderr, "sheaf: rank %d: %s; ending the job, as the other ranks would wait for ever\n", rank,
               dynamic_cast<const std::bad_alloc*>(&cause) != nullptr ? "out of memory" : cause.what());
  AbortRanks(comm);
}

void EndJobSoon(MPI_Comm comm) noexcept {
  if (std::uncaught_exceptions() == 0) AbortRanks(comm);
  if (doomed.exchange(comm) != MPI_COMM_NULL) return;
  // MPI_Finalize first deletes the attributes of MPI_COMM_SELF.
  const auto onFinalize = [](MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) -> int {
    AbortRanks(doomed);
  };
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, onFinalize, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  std::atexit([] { AbortRanks(doomed); });
  try {
    std::thread([] {
      std::this_thread::sleep_for(std::chrono::seconds(2));
      AbortRanks(doomed);
    }).detach();
  } catch (const std::exception&) {
    AbortRanks(comm);
  }
}

}  // namespace sheaf

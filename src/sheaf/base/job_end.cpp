#include "sheaf/base/job_end.hpp"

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
  std::fflush(nullptr);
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

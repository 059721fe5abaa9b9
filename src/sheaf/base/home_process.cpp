#include "sheaf/base/home_process.hpp"

#include <pthread.h>

namespace sheaf {

std::atomic<std::uint64_t> HomeProcess::forks = 0;

std::uint64_t HomeProcess::CountForks() {
  [[maybe_unused]] static const int kWatch = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

}  // namespace sheaf

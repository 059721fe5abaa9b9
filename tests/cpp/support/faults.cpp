#include "faults.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <sstream>

namespace {

struct Rule {
  std::string call;
  std::string action;
  int skip = 0;
  std::string suffix;
  int strikes = 0;

  bool IsAnywhere() const { return suffix.starts_with('*'); }
  bool Fits(const std::string& path) const {
    return IsAnywhere() ? path.find(suffix.substr(1)) != std::string::npos : path.ends_with(suffix);
  }
};

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Rule Parse(const std::string& text) {
  Rule rule;
  std::istringstream(text) >> rule.call >> rule.action >> rule.skip >> rule.suffix;
  return rule;
}

struct State {
  State() {
    const std::string only = Variable("SHEAF_FAULT_RANK");
    rule = Parse(Variable("SHEAF_FAULT"));
    if (!only.empty() && only != rank) rule.call.clear();
    const std::string path = Variable("SHEAF_FAULT_LOG");
    if (!path.empty()) log = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  }

  std::string rank = Variable("OMPI_COMM_WORLD_RANK").empty() ? "0" : Variable("OMPI_COMM_WORLD_RANK");
  std::mutex mutex;
  std::condition_variable changed;
  Rule rule;
  int log = -1;
  std::atomic<int> writers = 0;
};

/// Never destroyed: files are closed until the process ends.
State& Get() {
  static auto* state = new State;
  return *state;
}

std::string PathOf(int fd) {
  std::array<char, 4096> path{};
  const auto size = readlink(("/proc/self/fd/" + std::to_string(fd)).c_str(), path.data(), path.size());
  return {path.data(), size < 0 ? 0 : static_cast<std::size_t>(size)};
}

/// Logs the call, and returns the action that applies to it, if any. Signals are raised here.
std::string Decide(const std::string& call, int fd, const char* path = nullptr, long offset = 0, long length = 0) {
  State& state = Get();
  std::unique_lock lock(state.mutex);
  Rule& rule = state.rule;
  const bool isLogged = state.log >= 0 && (rule.IsAnywhere() || (call != "close" && call != "pread"));
  if (!isLogged && rule.call != call) return {};
  const std::string name = path != nullptr ? path : PathOf(fd);
  if (isLogged && (!rule.IsAnywhere() || rule.Fits(name))) {
    const bool isDirect = fd >= 0 && (syscall(SYS_fcntl, fd, F_GETFL) & O_DIRECT) != 0;
    dprintf(state.log, "%s %s %ld %ld %d %d %s\n", state.rank.c_str(), call.c_str(), offset, length, isDirect ? 1 : 0,
            state.writers.load(), name.c_str());
  }
  // Atomic despite the lock, which ThreadSanitizer does not see inside its own pwrite.
  if (rule.call != call || !rule.Fits(name) || std::atomic_ref(rule.skip)-- > 0) return {};
  const int strike = std::atomic_ref(rule.strikes)++;
  if (rule.action == "flaky") return strike % 2 == 0 ? std::to_string(EINTR) : "short";
  if (rule.action == "hold") {
    state.changed.wait(lock, [&] { return rule.action != "hold"; });
    return {};
  }
  if (rule.action != "stop" && rule.action != "term" && !rule.action.starts_with("sig")) return rule.action;
  int signal = rule.action == "stop" ? SIGSTOP : SIGTERM;
  if (rule.action.starts_with("sig")) signal = std::stoi(rule.action.substr(3));
  lock.unlock();
  // Sent to the process, SIGSTOP may go to another thread while this one still makes its call.
  if (strike == 0) signal == SIGSTOP ? raise(signal) : kill(getpid(), signal);
  return {};
}

bool KeepsLocksToHost() {
  const std::scoped_lock lock(Get().mutex);
  return Get().rule.call == "lock" && Get().rule.action == "local";
}

/// Far beyond the end of any file, and different for each host name.
off_t HostsOwnOffset() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return static_cast<off_t>((std::hash<std::string>()(host.data()) >> 42U) << 40U);
}

template <typename Real>
long Act(const std::string& action, const Real& real) {
  if (action.empty() || action == "short") return real();
  if (action == "kill") raise(SIGKILL);
  if (action == "mute") return 0;
  errno = std::stoi(action);
  return -1;
}

std::atomic<int> lastExamined = -1;

int Examine(int fd, struct stat* status) {
  lastExamined = fd;
  return static_cast<int>(syscall(SYS_fstat, fd, status));
}

}  // namespace

void faults::Set(const std::string& rule) {
  const std::scoped_lock lock(Get().mutex);
  Get().rule = Parse(rule);
  Get().changed.notify_all();
}

int faults::Strikes() {
  const std::scoped_lock lock(Get().mutex);
  return Get().rule.strikes;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,modernize-avoid-variadic-functions)
extern "C" {

ssize_t pwrite(int fd, const void* bytes, size_t size, off_t offset) {
  ++Get().writers;
  const std::string action = Decide("pwrite", fd, nullptr, offset, static_cast<long>(size));
  constexpr std::size_t kBlock = 4096;  // Keeps a part valid for Direct I/O.
  if ((action == "short" || action == "kill") && size >= 2 * kBlock) size = size / 2 / kBlock * kBlock;
  std::string damaged;
  if (action == "flip" && size > 0) {
    damaged.assign(static_cast<const char*>(bytes), size);
    for (std::size_t at = size / 2 % kBlock; at < size; at += kBlock) damaged[at] ^= 1;
    bytes = damaged.data();
  }
  const auto real = [&] {
    return action == "drop" ? static_cast<long>(size) : syscall(SYS_pwrite64, fd, bytes, size, offset);
  };
  if (action == "kill" && size >= kBlock) real();
  if (action == "slow") usleep(5000);
  const long result = Act(action == "slow" || action == "flip" || action == "drop" ? "" : action, real);
  --Get().writers;
  return result;
}

ssize_t pwritev(int fd, const iovec* pieces, int count, off_t offset) {
  if (count == 1) return pwrite(fd, pieces->iov_base, pieces->iov_len, offset);
  std::string whole;
  for (int i = 0; i < count; ++i) whole.append(static_cast<const char*>(pieces[i].iov_base), pieces[i].iov_len);
  return pwrite(fd, whole.data(), whole.size(), offset);
}

ssize_t pread(int fd, void* to, size_t size, off_t offset) {
  const std::string action = Decide("pread", fd, nullptr, offset, static_cast<long>(size));
  if (action == "stale" && lastExamined != fd) return 0;
  return Act(action == "stale" ? "" : action, [&] { return syscall(SYS_pread64, fd, to, size, offset); });
}

// An older C library turns fstat into __fxstat.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
int __fxstat(int /*version*/, int fd, struct stat* status) noexcept { return Examine(fd, status); }
int ExamineAsFstat(int fd, struct stat* status) __asm__("fstat");
int ExamineAsFstat(int fd, struct stat* status) { return Examine(fd, status); }

int fsync(int fd) {
  return Act(Decide("fsync", fd), [&] { return syscall(SYS_fsync, fd); });
}

int sync_file_range(int fd, off_t offset, off_t length, unsigned flags) {
  const bool waits = (flags & SYNC_FILE_RANGE_WAIT_AFTER) != 0;
  return Act(waits ? Decide("wait", fd, nullptr, offset, length) : "",
             [&] { return syscall(SYS_sync_file_range, fd, offset, length, flags); });
}

int close(int fd) {
  const std::string action = Decide("close", fd);
  const long result = syscall(SYS_close, fd);  // Linux releases the descriptor even when it reports an error.
  return Act(action, [&] { return result; });
}

int fallocate(int fd, int mode, off_t offset, off_t length) {
  return Act(Decide("fallocate", fd, nullptr, offset, length),
             [&] { return syscall(SYS_fallocate, fd, mode, offset, length); });
}

int rename(const char* from, const char* to) noexcept {
  return Act(Decide("rename", -1, from), [&] { return renameat(AT_FDCWD, from, AT_FDCWD, to); });
}

int ftruncate(int fd, off_t size) noexcept {
  return Act(Decide("ftruncate", fd, nullptr, size), [&] { return syscall(SYS_ftruncate, fd, size); });
}

int fchmod(int fd, mode_t mode) noexcept {
  return Act(Decide("fchmod", fd), [&] { return syscall(SYS_fchmod, fd, mode); });
}

int unlinkat(int folder, const char* path, int flags) noexcept {
  return Act(Decide("unlink", -1, path), [&] { return syscall(SYS_unlinkat, folder, path, flags); });
}

int unlink(const char* path) noexcept { return unlinkat(AT_FDCWD, path, 0); }

int fcntl(int fd, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  constexpr int kFirstLockCommand = 36;  // F_OFD_GETLK; F_OFD_SETLK and F_OFD_SETLKW follow.
  const bool setsLock = command == kFirstLockCommand + 1 || command == kFirstLockCommand + 2;
  if ((setsLock || command == kFirstLockCommand) && KeepsLocksToHost()) {
    auto* range = static_cast<struct flock*>(argument);
    const off_t start = range->l_start;
    range->l_start += HostsOwnOffset();
    const long result = syscall(SYS_fcntl, fd, command, range);
    range->l_start = start;
    return static_cast<int>(result);
  }
  return Act(setsLock ? Decide("lock", fd) : "", [&] { return syscall(SYS_fcntl, fd, command, argument); });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,modernize-avoid-variadic-functions)

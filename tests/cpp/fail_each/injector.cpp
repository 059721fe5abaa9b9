#include "injector.hpp"

#include <dlfcn.h>
#include <execinfo.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <new>
#include <set>
#include <string_view>

namespace {

std::atomic<bool> isArmed = false;
thread_local bool isDeciding = false;
std::size_t smallestNew = 0;
std::mutex mutex;  // Guards the three below.
std::set<std::uint64_t> places;
std::string placesFile;
std::string struck;

/// A hash of the innermost calls in libsheaf, or 0 if another library is the caller.
std::uint64_t Place(int depth) {
  std::array<void*, 24> frames{};
  const int count = backtrace(frames.data(), frames.size());
  Dl_info own{};
  dladdr(&isArmed, &own);
  std::uint64_t place = 0;
  for (int i = 0; i < count && depth > 0; ++i) {
    Dl_info frame{};
    if (dladdr(frames.at(i), &frame) == 0) break;
    const std::string_view library = frame.dli_fname;
    if (library.find("/libsheaf.so") != std::string_view::npos) {
      place = (place * 1000003) + (static_cast<char*>(frames.at(i)) - static_cast<char*>(frame.dli_fbase));
      --depth;
    } else if (frame.dli_fbase != own.dli_fbase && library.find("/libstdc++") == std::string_view::npos) {
      break;
    }
  }
  return place;
}

bool Strikes(const char* call, int depth = 6) {
  if (!isArmed || isDeciding) return false;
  isDeciding = true;
  bool strikes = false;
  if (const std::uint64_t place = Place(depth); place != 0) {
    const std::scoped_lock lock(mutex);
    strikes = isArmed && places.insert(place).second;
    if (strikes) {
      isArmed = false;
      struck = call;
      std::ofstream(placesFile, std::ios::app) << place << ' ' << call << '\n';
    }
  }
  isDeciding = false;
  return strikes;
}

}  // namespace

void injector::Arm(const std::string& tried, std::size_t smallest) {
  const std::scoped_lock lock(mutex);
  placesFile = tried;
  smallestNew = smallest;
  struck.clear();
  std::ifstream file(tried);
  std::string call;
  for (std::uint64_t place = 0; file >> place >> call;) places.insert(place);
  isArmed = true;
}

std::string injector::Disarm() {
  isArmed = false;
  const std::scoped_lock lock(mutex);
  return struck;
}

// NOLINTBEGIN(misc-new-delete-overloads,readability-identifier-naming,misc-use-internal-linkage)
void* operator new(std::size_t size) {  // The library's own delete calls free.
  void* memory = size >= smallestNew && Strikes("new", 2) ? nullptr : std::malloc(size == 0 ? 1 : size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

// Each of these takes at most six integers or pointers and returns one, so they can share a signature.
#define FAIL(name, failure, code)                                                                 \
  extern "C" long Fail_##name(long a, long b, long c, long d, long e, long f) __asm__(#name);     \
  long Fail_##name(long a, long b, long c, long d, long e, long f) {                              \
    static auto* const kReal = reinterpret_cast<decltype(&Fail_##name)>(dlsym(RTLD_NEXT, #name)); \
    if (!Strikes(#name)) return kReal(a, b, c, d, e, f);                                          \
    errno = code;                                                                                 \
    return failure;                                                                               \
  }
#define FAIL_CALL(name) FAIL(name, -1, EIO)

FAIL(aligned_alloc, 0, ENOMEM)
FAIL(pthread_create, EAGAIN, EAGAIN)
// clang-format off
FAIL_CALL(open) FAIL_CALL(openat) FAIL_CALL(close) FAIL_CALL(pread) FAIL_CALL(pwrite) FAIL_CALL(pwritev) FAIL_CALL(fsync)
FAIL_CALL(fcntl) FAIL_CALL(ftruncate) FAIL_CALL(fallocate) FAIL_CALL(sync_file_range) FAIL_CALL(madvise)
FAIL_CALL(rename) FAIL_CALL(unlink) FAIL_CALL(mkdir) FAIL_CALL(fchmod) FAIL_CALL(fchown) FAIL_CALL(fgetxattr)
FAIL_CALL(stat) FAIL_CALL(lstat) FAIL_CALL(fstat) FAIL_CALL(__xstat) FAIL_CALL(__lxstat) FAIL_CALL(__fxstat)
FAIL_CALL(statfs) FAIL_CALL(fstatfs) FAIL_CALL(statvfs)
    // clang-format on
    // NOLINTEND(misc-new-delete-overloads,readability-identifier-naming,misc-use-internal-linkage)

#include "cli/common/root_messages.hpp"

#include <TError.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <iostream>
#include <string_view>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/suspect.hpp"

namespace sheaf::cli {
namespace {

/// ROOT's decompressors print straight to stderr or std::cerr, past its error handler, and then report the failure.
ssize_t WriteUnlessFromDecompressor(void* /*cookie*/, const char* bytes, std::size_t size) {
  thread_local bool isDropping = false;
  const std::string_view text(bytes, size);
  isDropping |=
      text.starts_with("R__unzip") || text.starts_with("Error R__unzip") || text.starts_with("Error in unzip");
  if (!isDropping) return write(STDERR_FILENO, bytes, size);
  isDropping = !text.ends_with('\n');
  return static_cast<ssize_t>(size);
}

class ToStderr final : public std::streambuf {
 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize size) override {
    return static_cast<std::streamsize>(std::fwrite(bytes, 1, size, stderr));
  }
  int_type overflow(int_type letter) override { return letter == traits_type::eof() ? 0 : std::fputc(letter, stderr); }
};

void FilterStandardError() {
#ifdef __GLIBC__
  FILE* filtered = fopencookie(nullptr, "w", {.write = WriteUnlessFromDecompressor});
  if (filtered == nullptr) return;
  std::setvbuf(filtered, nullptr, _IONBF, 0);
  filtered->_fileno = STDERR_FILENO;  // MPI prints to fileno(stderr).
  stderr = filtered;
  std::cerr.rdbuf(new ToStderr);  // In use until the process ends.
#endif
}

std::array<struct sigaction, NSIG> earlierHandlers{};

/// A crash that no input can explain is a fault of sheaf, and gets ROOT's stack trace.
void ReportCrash(int number) {
  const char* suspect = LatestSuspect();
  if (*suspect == '\0') {
    sigaction(number, &earlierHandlers[number], nullptr);
    raise(number);
    return;
  }
  const auto part = [](const char* text) { return iovec{const_cast<char*>(text), std::strlen(text)}; };
  const std::array line{part("sheaf: crashed after ROOT began to read "), part(suspect),
                        part(", which is probably damaged; SHEAF_VERBOSE=1 shows where\n")};
  [[maybe_unused]] const ssize_t written = writev(STDERR_FILENO, line.data(), line.size());
  std::_Exit(1);
}

/// ROOT loads an RNTuple's clusters in a thread that catches nothing.
[[noreturn]] void ReportUncaught() {
  try {
    if (const std::exception_ptr error = std::current_exception()) std::rethrow_exception(error);
  } catch (const std::exception& error) {
    std::cerr << "sheaf: " + Describe(error) + "\n";
    std::_Exit(1);
  } catch (...) {
    std::abort();
  }
  std::abort();
}

void HandleCrashes() {
  std::set_terminate(ReportUncaught);
  struct sigaction action{};
  action.sa_handler = ReportCrash;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    sigaction(number, &action, &earlierHandlers[number]);
  }
}

}  // namespace

void QuietenRoot() {
  if (std::getenv("SHEAF_VERBOSE") != nullptr) return;
  FilterStandardError();
  HandleCrashes();
  gErrorIgnoreLevel = kFatal;
  SetErrorHandler([](int level, bool aborts, const char* location, const char* message) {
    if (level < kFatal && !aborts) return;
    std::cerr << Format("sheaf: ROOT gave up in {}: {}; an input may be damaged\n", location, message);
    std::_Exit(1);
  });
}

}  // namespace sheaf::cli

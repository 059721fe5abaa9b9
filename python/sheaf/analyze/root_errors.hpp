// ROOT reports some damage only as a message, and carries on with fewer or wrong events. This keeps the first such
// message, so that the analysis can fail instead.
#include <TError.h>

#include <iostream>
#include <mutex>
#include <string>
#include <string_view>

namespace sheaf_analyze {

inline std::mutex errorMutex;
inline std::string firstError;
inline bool isVerbose = false;
inline ErrorHandlerFunc_t formerHandler = nullptr;

/// RDataFrame prints a line of its own before it passes an exception on.
struct WithoutInterruptions : std::streambuf {
  std::streambuf* former = nullptr;

  std::streamsize xsputn(const char* text, std::streamsize size) override {
    return std::string_view(text, size).starts_with("RDataFrame::Run: ") ? size : former->sputn(text, size);
  }
  int_type overflow(int_type letter) override { return letter == traits_type::eof() ? 0 : former->sputc(letter); }
};
inline WithoutInterruptions filter;

inline void NoteError(int level, bool aborts, const char* location, const char* message) {
  if (isVerbose || aborts || level >= kFatal) DefaultErrorHandler(level, aborts, location, message);
  // ROOT looks for its libraries in the working directory too, and complains of a `$` in that path.
  if (std::string_view(location) == "TSystem::ExpandFileName") return;
  const std::lock_guard<std::mutex> lock(errorMutex);
  if (level >= kError && firstError.empty()) firstError = message;
}

inline void WatchErrors(bool verbose) {
  isVerbose = verbose;
  firstError.clear();
  const ErrorHandlerFunc_t handler = SetErrorHandler(NoteError);
  if (handler != NoteError) formerHandler = handler;
  if (std::cerr.rdbuf() != &filter) filter.former = std::cerr.rdbuf(&filter);
}

/// Returns the first error since WatchErrors, or an empty string.
inline std::string StopWatching() {
  if (GetErrorHandler() == NoteError) SetErrorHandler(formerHandler);
  if (std::cerr.rdbuf() == &filter) std::cerr.rdbuf(filter.former);
  return firstError;
}

}  // namespace sheaf_analyze

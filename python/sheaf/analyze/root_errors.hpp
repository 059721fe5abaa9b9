// ROOT reports some damage only as a message, and carries on with fewer or wrong events. This keeps the first such
// message, so that the analysis can fail instead.
#include <TError.h>

#include <mutex>
#include <string>

namespace sheaf_analyze {

inline std::mutex errorMutex;
inline std::string firstError;
inline bool isVerbose = false;
inline ErrorHandlerFunc_t formerHandler = nullptr;

inline void NoteError(int level, bool aborts, const char* location, const char* message) {
  if (isVerbose || aborts || level >= kFatal) DefaultErrorHandler(level, aborts, location, message);
  const std::lock_guard<std::mutex> lock(errorMutex);
  if (level >= kError && firstError.empty()) firstError = message;
}

inline void WatchErrors(bool verbose) {
  isVerbose = verbose;
  firstError.clear();
  const ErrorHandlerFunc_t handler = SetErrorHandler(NoteError);
  if (handler != NoteError) formerHandler = handler;
}

/// Returns the first error since WatchErrors, or an empty string.
inline std::string StopWatching() {
  if (GetErrorHandler() == NoteError) SetErrorHandler(formerHandler);
  return firstError;
}

}  // namespace sheaf_analyze

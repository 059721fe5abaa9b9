#pragma once

#include <optional>
#include <string>

#include "sheaf/base/clock.hpp"
#include "sheaf/base/error.hpp"

// The one policy for time-outs and retries, whatever the protocol.
namespace sheaf {

/// How long to bear with a server, in seconds. What the user has left open is not set.
struct Patience {
  std::optional<double> timeout;
  std::optional<double> retryTime;
  Warn warn = PrintWarning;  ///< Any thread of any rank may call it.

  /// From ReadOptions or WriteOptions.
  template <typename Options>
  static Patience Of(const Options& options) {
    return {.timeout = options.timeout, .retryTime = options.retryTime};
  }

  /// The silence after which a request has failed. One whose bytes still move never has.
  double Timeout() const { return timeout.value_or(60); }
  /// For how long after its first fault a request is repeated.
  double RetryTime() const { return retryTime.value_or(timeout.value_or(180)); }
};

/// Says that a server has answered, if only with an error. The faults of one that this process has never reached do not
/// pass: its name is more likely wrong.
void NoteReached(const std::string& server);
/// Says that it has accepted a connection, or may have. Until it answers, that is worth a few seconds of tries.
void NoteConnected(const std::string& server);

/// The tries of one request. Tell it only of faults that may pass.
class Retry {
 public:
  /// `server` is the same text for all requests to it, and holds no secret. See ServerOf.
  Retry(Patience patience, std::string server) : patience_(std::move(patience)), server_(std::move(server)) {}

  /// Returns the seconds until the next try, or nothing if there is to be none. They grow, and are `asked` at least if
  /// there is that much time. Warns of a `fault` that lasts.
  std::optional<double> Next(const std::string& fault, double asked = 0);
  /// Waits for the next try. If there is none, or the process is to stop, throws IoError with `fault`.
  void Pause(const std::string& fault, double asked = 0);
  /// Says that the server has done some of the work, or all. A later fault has the whole time again.
  void NoteProgress();

  /// `fault`, and how long it was tried.
  std::string Explain(const std::string& fault) const;

 private:
  Patience patience_;
  std::string server_;
  std::optional<Stopwatch> sinceFault_;
  int faults_ = 0;
};

/// "scheme://host:port" of a URL, without a secret.
std::string ServerOf(const std::string& url);

}  // namespace sheaf

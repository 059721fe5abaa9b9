#pragma once

#include <XrdCl/XrdClFile.hh>
#include <cstdint>
#include <limits>
#include <string>

#include "sheaf/remote/retry.hpp"

// Puts XRootD's client under sheaf's policy for time-outs and retries.
namespace sheaf::xrootd {

/// The time limit for requests that move data. The client's counts from the request to the end of its answer, however
/// steadily the bytes flow.
constexpr std::uint16_t kNoLimit = std::numeric_limits<std::uint16_t>::max();
/// The time limit for other requests. A server can put these off for ever without falling silent.
std::uint16_t LimitOf(const Patience& patience);

/// While one lives, the client ends a connection that is silent for the timeout, and tries a new one only once, and
/// whenever it is asked to. These settings are the process's, so they are put back for ROOT's own use of the client.
/// XRD_* variables win over them.
class Watch {
 public:
  explicit Watch(const Patience& patience);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

 private:
  int seconds_;
};

/// `url` with one more pair of its query.
std::string WithParameter(const std::string& url, const std::string& key, const std::string& value);
/// `url` on sheaf's own connection of this name. Only such a one has been made under a Watch.
std::string OnConnection(const std::string& url, const std::string& name);

/// Tells the policy what the status of a request says about the server of `url`.
void NoteContact(const std::string& url, const XrdCl::XRootDStatus& status);
bool MayPass(const XrdCl::XRootDStatus& status);
/// In one line, without a secret.
std::string Explain(const XrdCl::XRootDStatus& status, const Patience& patience);

}  // namespace sheaf::xrootd

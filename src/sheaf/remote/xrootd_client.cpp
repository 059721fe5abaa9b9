#include "sheaf/remote/xrootd_client.hpp"

#include <XProtocol/XProtocol.hh>
#include <XrdCl/XrdClDefaultEnv.hh>
#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/base/per_process.hpp"

namespace sheaf::xrootd {
namespace {

constexpr std::array kSettings{"StreamTimeout", "ConnectionWindow", "ConnectionRetry", "StreamErrorWindow"};
using Values = std::array<int, kSettings.size()>;

/// The timeouts of the living watches. The longest holds for all.
class Watches {
 public:
  // Time limits are otherwise looked at every 15 seconds.
  Watches() { XrdCl::DefaultEnv::GetEnv()->PutInt("TimeoutResolution", 1); }

  void Add(int seconds) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; seconds_.empty() && i < kSettings.size(); ++i) {
      XrdCl::DefaultEnv::GetEnv()->GetInt(kSettings.at(i), before_.at(i));
    }
    seconds_.insert(seconds);
    Apply();
  }

  void Remove(int seconds) {
    const std::scoped_lock lock(mutex_);
    seconds_.erase(seconds_.find(seconds));
    Apply();
  }

 private:
  void Apply() const {
    const Values values = seconds_.empty() ? before_ : Values{*seconds_.rbegin(), *seconds_.rbegin(), 1, 0};
    for (std::size_t i = 0; i < kSettings.size(); ++i)
      XrdCl::DefaultEnv::GetEnv()->PutInt(kSettings.at(i), values.at(i));
  }

  std::mutex mutex_;  ///< Guards the members below.
  std::multiset<int> seconds_;
  Values before_{};
};

const PerProcess<Watches>& AllWatches() {
  static const auto* const kAll = new PerProcess<Watches>([] { return std::make_shared<Watches>(); });
  return *kAll;
}

bool IsSilence(const XrdCl::XRootDStatus& status) {
  return status.code == XrdCl::errOperationExpired || status.code == XrdCl::errSocketTimeout;
}

}  // namespace

// The client counts in whole seconds of the clock, and so may be one early.
std::uint16_t LimitOf(const Patience& patience) { return std::lround(patience.Timeout()) + 1; }

Watch::Watch(const Patience& patience) : seconds_(static_cast<int>(std::ceil(patience.Timeout()))) {
  AllWatches()->Add(seconds_);
}

Watch::~Watch() { AllWatches()->Remove(seconds_); }

std::string WithParameter(const std::string& url, const std::string& key, const std::string& value) {
  return Format("{}{}{}={}", url, url.find('?') == std::string::npos ? '?' : '&', key, value);
}

// The client keeps one connection for each server and intent.
std::string OnConnection(const std::string& url, const std::string& name) {
  return WithParameter(url, "xrdcl.intent", "sheaf" + name);
}

void NoteContact(const std::string& url, const XrdCl::XRootDStatus& status) {
  if (status.IsOK() || status.code == XrdCl::errErrorResponse) {
    NoteReached(ServerOf(url));
  } else if (status.code != XrdCl::errConnectionError && status.code != XrdCl::errInvalidAddr) {
    NoteConnected(ServerOf(url));
  }
}

bool MayPass(const XrdCl::XRootDStatus& status) {
  using namespace XrdCl;
  constexpr std::array kAnswers{kXR_ServerError, kXR_Overloaded, kXR_noserver,   kXR_NoMemory,   kXR_IOError,
                                kXR_FileNotOpen, kXR_inProgress, kXR_noReplicas, kXR_ReqTimedOut};
  // A broken pipe is an internal error to the client.
  constexpr std::array kCodes{
      errInvalidAddr,    errSocketError,     errSocketDisconnected,   errStreamDisconnect, errConnectionError,
      errInvalidSession, errHandShakeFailed, errOperationInterrupted, errInvalidMessage,   errInvalidResponse,
      errSocketOptError, errPollerError,     errRedirectLimit,        errTlsError,         errInternal};
  if (status.code == errErrorResponse) return std::ranges::count(kAnswers, static_cast<XErrorCode>(status.errNo)) > 0;
  return IsSilence(status) || std::ranges::count(kCodes, status.code) > 0;
}

std::string Explain(const XrdCl::XRootDStatus& status, const Patience& patience) {
  if (IsSilence(status)) return Format("the server did not answer for {:.0f} s", patience.Timeout());
  const std::string reason = status.ToStr();
  return reason.substr(0, std::min(reason.find('\n'), reason.find('?')));  // A query can hold a token.
}

}  // namespace sheaf::xrootd

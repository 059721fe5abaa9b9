#include "sheaf/remote/xrootd_names.hpp"

#include <XrdCl/XrdClDefaultEnv.hh>
#include <algorithm>
#include <array>

#include "sheaf/base/format.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf {
namespace {

bool MayPassInWriting(const XrdCl::XRootDStatus& status) {
  using namespace XrdCl;
  constexpr std::array kOfTheWay{errSocketError,
                                 errSocketTimeout,
                                 errSocketDisconnected,
                                 errStreamDisconnect,
                                 errConnectionError,
                                 errInvalidSession,
                                 errTlsError,
                                 errInvalidMessage,
                                 errHandShakeFailed,
                                 errOperationExpired,
                                 errOperationInterrupted,
                                 errInvalidResponse,
                                 errCorruptedHeader,
                                 errDataError,
                                 errInvalidAddr,
                                 errInvalidOp};
  constexpr std::array kOfTheServer{kXR_FileNotOpen, kXR_NoMemory,   kXR_noserver,   kXR_ChkSumErr,
                                    kXR_inProgress,  kXR_Overloaded, kXR_ReqTimedOut};
  return std::ranges::count(kOfTheWay, status.code) > 0 ||
         std::ranges::any_of(kOfTheServer, [&](XErrorCode code) { return IsServerError(status, code); });
}

std::string NewIntent() { return Format("xrdcl.intent=sheaf{:x}", RandomNumber()); }

std::string WithoutUser(const std::string& host) { return host.substr(host.rfind('@') + 1); }

}  // namespace

bool IsServerError(const XrdCl::XRootDStatus& status, XErrorCode code) {
  return status.code == XrdCl::errErrorResponse && status.errNo == static_cast<std::uint32_t>(code);
}

XRootDNames::XRootDNames(const std::string& url, Patience patience)
    : patience_(std::move(patience)), intent_(NewIntent()) {
  const std::string whole = Format("{}://{}", SchemeOf(url), AddressOf(url));
  name_ = whole.substr(0, whole.find('?'));
  query_ = whole.substr(name_.size());
  const XrdCl::URL parsed(name_);
  if (!parsed.IsValid() || parsed.GetPath().empty() || name_.ends_with('/') || whole.find('\0') != std::string::npos) {
    throw UsageError(Format("'{}' is not of the form root://HOST[:PORT]//FOLDER/NAME", Redact(url)));
  }
  // Time limits are otherwise looked at every 15 seconds, and a refused connection is tried again after two minutes.
  XrdCl::DefaultEnv::GetEnv()->PutInt("TimeoutResolution", 1);
  XrdCl::DefaultEnv::GetEnv()->PutInt("ConnectionRetry", 1);
}

std::string XRootDNames::Shown(const std::string& suffix) const { return Redact(name_ + suffix); }

std::string XRootDNames::Path(const std::string& suffix) const { return XrdCl::URL(name_).GetPath() + suffix + query_; }

std::string XRootDNames::Url(const std::string& suffix) const {
  return Format("{}{}{}{}{}", name_, suffix, query_, query_.empty() ? '?' : '&', intent_);
}

std::string XRootDNames::Explain(const Status& status, const char* action, const std::string& suffix) const {
  std::string reason = status.code == XrdCl::errErrorResponse ? status.GetErrorMessage() : status.ToStr();
  reason = reason.substr(0, std::min(reason.find('\n'), reason.find('?')));  // A query can hold a token.
  if (status.code == XrdCl::errOperationExpired) reason = Format("the server did not answer for {} s", Timeout());
  return Format("cannot {} '{}': {}", action, Shown(suffix), reason);
}

XRootDNames::Status XRootDNames::Persist(const char* action, const std::string& suffix,
                                         const std::function<Status()>& step) {
  for (Retry retry(patience_, ServerOf(name_));;) {
    Status status = step();
    if (status.code == XrdCl::errErrorResponse) NoteReached(ServerOf(name_));
    if (status.IsOK()) retry.NoteProgress();
    if (status.IsOK() || !MayPassInWriting(status)) return status;
    intent_ = NewIntent();
    retry.Pause(Explain(status, action, suffix));
  }
}

void XRootDNames::Require(const Status& status, const char* action, const std::string& suffix) const {
  if (!status.IsOK()) throw IoError(Explain(status, action, suffix));
}

XRootDNames::Status XRootDNames::Open(std::shared_ptr<XrdCl::File>& file, const std::string& suffix,
                                      XrdCl::OpenFlags::Flags flags, int mode) const {
  file = std::make_shared<XrdCl::File>();
  // The client would reopen a lost file without looking whether it is still the same, or whole.
  file->SetProperty("ReadRecovery", "false");
  file->SetProperty("WriteRecovery", "false");
  Status status =
      AwaitServer([&] { return file->Open(Url(suffix), flags, static_cast<XrdCl::Access::Mode>(mode), Timeout()); });
  if (!status.IsOK()) file.reset();
  return status;
}

XRootDNames::Status XRootDNames::Close(XrdCl::File& file) const {
  return AwaitServer([&] { return file.Close(Timeout()); });
}

XRootDNames::Status XRootDNames::Move(const std::string& from, const std::string& to) const {
  return AwaitServer([&] { return XrdCl::FileSystem(Url("")).Mv(Path(from), Path(to), Timeout()); });
}

bool XRootDNames::WasRedirected(const XrdCl::File& file) const {
  std::string server;
  file.GetProperty("DataServer", server);
  return WithoutUser(server) != WithoutUser(XrdCl::URL(name_).GetHostId());
}

bool XRootDNames::TakesChecksums(const XrdCl::File& file) const {
  std::string url;
  file.GetProperty("LastURL", url);
  XrdCl::ProtocolInfo* answer = nullptr;
  const Status status = AwaitServer([&] { return XrdCl::FileSystem(url).Protocol(answer, Timeout()); });
  const std::unique_ptr<XrdCl::ProtocolInfo> info(answer);
  return status.IsOK() && info->GetVersion() >= kXR_PROTPGRWVERSION;
}

std::unique_ptr<XrdCl::StatInfo> XRootDNames::Examine(const std::string& suffix) {
  XrdCl::StatInfo* answer = nullptr;
  const Status status = Persist("write", suffix, [&] {
    return AwaitServer([&] { return XrdCl::FileSystem(Url("")).Stat(Path(suffix), answer, Timeout()); });
  });
  std::unique_ptr<XrdCl::StatInfo> info(answer);
  if (!IsServerError(status, kXR_NotFound)) Require(status, "write", suffix);
  return info;
}

std::string XRootDNames::SetAside(const std::string& suffix, const std::string& infix) {
  std::string aside;
  for (int number = 1; aside.empty() || Examine(aside); ++number) aside = Format("{}{}.{}", suffix, infix, number);
  const Status status = Persist("rename", suffix, [&] { return Move(suffix, aside); });
  // The first try may have done it, and only its answer be lost.
  if (!IsServerError(status, kXR_NotFound) || !Examine(aside)) Require(status, "rename", suffix);
  return aside;
}

void XRootDNames::Remove(const std::string& suffix) {
  const Status status = Persist("remove", suffix, [&] {
    return AwaitServer([&] { return XrdCl::FileSystem(Url("")).Rm(Path(suffix), Timeout()); });
  });
  if (!IsServerError(status, kXR_NotFound)) Require(status, "remove", suffix);
}

}  // namespace sheaf

#include "sheaf/remote/xrootd_names.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf {
namespace {

bool MayPassInWriting(const XrdCl::XRootDStatus& status) {
  // A sync that is repeated after an I/O error may succeed, although the data are lost.
  if (IsServerError(status, kXR_IOError)) return false;
  // The client takes no more requests for a file whose connection it has lost.
  return xrootd::MayPass(status) || status.code == XrdCl::errInvalidOp || status.code == XrdCl::errDataError ||
         IsServerError(status, kXR_ChkSumErr);
}

std::string WithoutUser(const std::string& host) { return host.substr(host.rfind('@') + 1); }

}  // namespace

bool IsServerError(const XrdCl::XRootDStatus& status, XErrorCode code) {
  return status.code == XrdCl::errErrorResponse && status.errNo == static_cast<std::uint32_t>(code);
}

XRootDNames::XRootDNames(const std::string& url, Patience patience) : patience_(std::move(patience)) {
  const std::string whole = Format("{}://{}", SchemeOf(url), AddressOf(url));
  name_ = whole.substr(0, whole.find('?'));
  query_ = whole.substr(name_.size());
  const XrdCl::URL parsed(name_);
  if (!parsed.IsValid() || parsed.GetPath().empty() || name_.ends_with('/') || whole.find('\0') != std::string::npos) {
    throw UsageError(Format("'{}' is not of the form root://HOST[:PORT]//FOLDER/NAME", Redact(url)));
  }
}

std::string XRootDNames::Shown(const std::string& suffix) const { return Redact(name_ + suffix); }

std::string XRootDNames::Path(const std::string& suffix) const { return XrdCl::URL(name_).GetPath() + suffix + query_; }

std::string XRootDNames::Url(const std::string& suffix) const {
  return xrootd::OnConnection(name_ + suffix + query_, connection_);
}

std::string XRootDNames::Explain(const Status& status, const char* action, const std::string& suffix) const {
  return Format("cannot {} '{}': {}", action, Shown(suffix), xrootd::Explain(status, patience_));
}

XRootDNames::Status XRootDNames::Persist(const char* action, const std::string& suffix,
                                         const std::function<Status()>& step) {
  const xrootd::Watch watch(patience_);
  for (Retry retry(patience_, ServerOf(name_));;) {
    Status status = step();
    xrootd::NoteContact(name_, status);
    if (status.IsOK()) retry.NoteProgress();
    if (status.IsOK() || !MayPassInWriting(status)) return status;
    connection_ = std::to_string(RandomNumber());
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

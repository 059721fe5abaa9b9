#include "sheaf/remote/xrootd_listing.hpp"

#include <XrdCl/XrdClFileSystem.hh>
#include <memory>

#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/remote/xrootd_client.hpp"

namespace sheaf {
namespace {

XrdCl::XRootDStatus AskForList(XrdCl::FileSystem& server, const std::string& path, const Patience& patience,
                               std::unique_ptr<XrdCl::DirectoryList>& list) {
  using Flags = XrdCl::DirListFlags;
  XrdCl::ProtocolInfo* role = nullptr;
  XrdCl::XRootDStatus status = AwaitServer([&] { return server.Protocol(role, xrootd::LimitOf(patience)); });
  const std::unique_ptr<XrdCl::ProtocolInfo> owned(role);
  if (!status.IsOK()) return status;
  // A redirector would send the request on to one of its servers.
  const bool isRedirector = role->TestHostInfo(XrdCl::ProtocolInfo::IsManager);
  const Flags::Flags flags = isRedirector ? Flags::Stat | Flags::Locate | Flags::Merge : Flags::Stat;
  XrdCl::DirectoryList* answer = nullptr;
  status = AwaitServer([&] { return server.DirList(path, flags, answer, xrootd::LimitOf(patience)); });
  list.reset(answer);
  return status;
}

}  // namespace

std::vector<std::string> ListXRootDFolder(const std::string& url, const Patience& patience) {
  const std::string whole = Format("{}://{}", SchemeOf(url), AddressOf(url));
  const xrootd::Watch watch(patience);
  std::unique_ptr<XrdCl::DirectoryList> list;
  for (Retry retry(patience, ServerOf(url));;) {
    XrdCl::FileSystem server(xrootd::OnConnection(whole, "listing"));
    const XrdCl::XRootDStatus status = AskForList(server, XrdCl::URL(whole).GetPathWithParams(), patience, list);
    xrootd::NoteContact(url, status);
    // A list without one server's files would make an analysis miss them.
    const bool isPartial = status.IsOK() && status.code == XrdCl::suPartial;
    if (status.IsOK() && !isPartial) break;
    const std::string fault = Format("cannot list '{}': {}", Redact(url),
                                     isPartial ? "not all of its servers answer" : xrootd::Explain(status, patience));
    if (!isPartial && !xrootd::MayPass(status)) throw IoError(fault);
    retry.Pause(fault);
  }
  std::vector<std::string> names;
  for (auto entry = list->Begin(); entry != list->End(); ++entry) {
    const XrdCl::StatInfo* info = (*entry)->GetStatInfo();
    names.push_back((*entry)->GetName() + (info != nullptr && info->TestFlags(XrdCl::StatInfo::IsDir) ? "/" : ""));
  }
  return names;
}

}  // namespace sheaf

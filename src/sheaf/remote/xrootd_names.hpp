#pragma once

#include <XrdCl/XrdClFile.hh>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "sheaf/remote/xrootd_client.hpp"

namespace sheaf {

bool IsServerError(const XrdCl::XRootDStatus& status, XErrorCode code);

/// An output's name on an XRootD server, and the names that are made of it and a suffix. Every request goes to the
/// host of the URL, with its query, and is redirected from there. For one thread at a time.
class XRootDNames {
 public:
  using Status = XrdCl::XRootDStatus;

  XRootDNames(const std::string& url, Patience patience);

  /// Without secrets.
  std::string Shown(const std::string& suffix) const;
  std::uint16_t Timeout() const { return xrootd::LimitOf(patience_); }
  void Warn(const std::string& text) const { patience_.warn(text); }

  /// Repeats `step` on new connections for as long as its faults may pass, and returns the answer that ends that.
  /// `action` completes "cannot ... 'NAME'".
  Status Persist(const char* action, const std::string& suffix, const std::function<Status()>& step);
  void Require(const Status& status, const char* action, const std::string& suffix) const;

  // One try each. Never open with Refresh: the client asks again with it after each wait, and so waits for ever.
  Status Open(std::shared_ptr<XrdCl::File>& file, const std::string& suffix, XrdCl::OpenFlags::Flags flags,
              int mode = 0) const;
  Status Close(XrdCl::File& file) const;
  Status Move(const std::string& from, const std::string& to) const;
  bool WasRedirected(const XrdCl::File& file) const;
  /// Whether the file's server takes writes with checksums.
  bool TakesChecksums(const XrdCl::File& file) const;

  // These persist, and throw.
  /// Nothing if there is no such name.
  std::unique_ptr<XrdCl::StatInfo> Examine(const std::string& suffix);
  /// Adds `infix` and the first free number to a name, and returns its new suffix.
  std::string SetAside(const std::string& suffix, const std::string& infix);
  void Remove(const std::string& suffix);

 private:
  std::string Path(const std::string& suffix) const;
  std::string Url(const std::string& suffix) const;
  std::string Explain(const Status& status, const char* action, const std::string& suffix) const;

  Patience patience_;
  std::string name_;   ///< The URL up to its query.
  std::string query_;  ///< With its '?', or empty.
  std::string connection_ = "write";
};

}  // namespace sheaf

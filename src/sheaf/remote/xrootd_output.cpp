// A new file on an XRootD server, from its temporary name to its own.
#include "sheaf/remote/xrootd_output.hpp"

#include <mutex>

#include "sheaf/base/failure.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/remote/xrootd_upload.hpp"

namespace sheaf {
namespace {

/// Of one name, behind a redirector.
constexpr std::size_t kMostReplicas = 16;

class XRootDOutput final : public ServerOutput {
 public:
  XRootDOutput(const std::string& url, const ServerOutputSettings& settings)
      : settings_(settings), names_(url, settings.patience) {
    std::shared_ptr<XrdCl::File> file = Create(ModeToGive());
    isRedirected_ = names_.WasRedirected(*file);
    upload_.emplace(names_, settings_.suffix, settings_.mark, std::move(file));
  }

  void WriteAt(std::uint64_t offset, ByteView bytes) override {
    Guarded([&] { upload_->WriteAt(offset, bytes); });
  }
  void ReadAt(std::uint64_t offset, std::span<char> to) override {
    Guarded([&] { upload_->Read({.offset = offset, .length = to.size()}).copy(to.data(), to.size()); });
  }
  void Sync() override {
    Guarded([&] { upload_->Sync(); });
  }

  void Publish() override {
    Guarded([&] {
      upload_->Close();
      // While it is open, the server lets no other job take the name.
      const std::shared_ptr<XrdCl::File> held = OpenIfOwn(settings_.suffix);
      if (!held) {
        isLost_ = true;
        throw Error(Format("'{}' was removed, replaced or cut while it was written", names_.Shown(settings_.suffix)));
      }
      TakeName();
      std::ignore = names_.Close(*held);
    });
  }

  std::string GiveUp(bool isWorthKeeping) noexcept override {
    const std::scoped_lock lock(mutex_);
    std::string kept;
    Failure().Catch([&] {
      failure_.Set("the file was given up");
      if (isLost_) return;
      if (isWorthKeeping) kept = names_.Shown(settings_.suffix);
      upload_->Drop();
      if (isWorthKeeping) return;
      if (const auto held = OpenIfOwn(settings_.suffix, false); held && names_.Close(*held).IsOK()) {
        names_.Remove(settings_.suffix);
      }
    });
    return kept;
  }

 private:
  using Status = XrdCl::XRootDStatus;
  using OpenFlags = XrdCl::OpenFlags;

  template <typename Step>
  void Guarded(const Step& step) {
    const std::scoped_lock lock(mutex_);
    if (!failure_.IsSet()) failure_.Catch(step);
    failure_.ThrowIfSet();
  }

  /// That of the file which is to be replaced, or else what xrdcp gives.
  int ModeToGive() {
    constexpr int kUsual = 0644;
    constexpr int kReadAndWrite = 0666;
    const auto replaced = names_.Examine("");
    if (replaced && replaced->TestFlags(XrdCl::StatInfo::IsDir)) {
      throw Error(Format("cannot write '{}': it is a folder; name a file", names_.Shown("")));
    }
    if (!replaced || !replaced->ExtendedFormat()) return kUsual;
    return std::stoi(replaced->GetModeAsString(), nullptr, 8) & kReadAndWrite;
  }

  std::shared_ptr<XrdCl::File> Create(int mode) {
    const std::string& suffix = settings_.suffix;
    std::shared_ptr<XrdCl::File> file;
    const auto open = [&](OpenFlags::Flags flags) {
      Status status = names_.Persist("create", suffix, [&] { return names_.Open(file, suffix, flags, mode); });
      if (!IsServerError(status, kXR_FileLocked)) return status;
      throw Error(Format("another job is writing or reading '{}'; wait for it to end, or choose another output",
                         names_.Shown(suffix)));
    };
    const OpenFlags::Flags anew = OpenFlags::New | OpenFlags::Update | OpenFlags::MakePath;
    Status status = open(anew);
    for (std::size_t tries = 0; tries < kMostReplicas && IsServerError(status, kXR_ItExists); ++tries) {
      // A redirector only remembers that it exists. Its server knows whether it still does, and whether it is open.
      status = open(OpenFlags::Update);
      if (status.IsOK()) std::ignore = names_.Close(*file);
      if (!IsServerError(status, kXR_NotFound)) {
        names_.Warn(Format("an earlier run left '{}'; it is now '{}', for 'sheaf recover' or for you to remove",
                           names_.Shown(suffix), names_.Shown(names_.SetAside(suffix, ""))));
      }
      status = open(anew);
    }
    names_.Require(status, "create", suffix);
    return file;
  }

  /// Null unless that name is this file's, and if it must be `whole`, has its size.
  std::shared_ptr<XrdCl::File> OpenIfOwn(const std::string& suffix, bool whole = true) {
    std::shared_ptr<XrdCl::File> file;
    bool isOwn = false;
    const Status status = names_.Persist("check", suffix, [&] {
      Status step = names_.Open(file, suffix, OpenFlags::Read | OpenFlags::Force);
      if (step.IsOK()) step = LookForMark(*file, settings_.mark, names_.Timeout(), isOwn);
      XrdCl::StatInfo* answer = nullptr;
      if (step.IsOK()) step = AwaitServer([&] { return file->Stat(true, answer, names_.Timeout()); });
      const std::unique_ptr<XrdCl::StatInfo> info(answer);
      if (step.IsOK() && whole && info->GetSize() != upload_->End()) isOwn = false;
      return step;
    });
    if (IsServerError(status, kXR_NotFound)) return nullptr;
    names_.Require(status, "check", suffix);
    return isOwn ? file : nullptr;
  }

  Status Rename() {
    const Status status = names_.Persist("rename", settings_.suffix, [&] { return names_.Move(settings_.suffix, ""); });
    // The first try may have done it, and only its answer be lost.
    return IsServerError(status, kXR_NotFound) && OpenIfOwn("") ? Status() : status;
  }

  /// One server replaces a file in one step. Behind a redirector, the old file may lie on other servers, and would stay
  /// there under the same name. So it makes way first, as it does where a server refuses to replace it.
  void TakeName() {
    if (!isRedirected_ && !settings_.keepsReplaced) {
      const Status status = Rename();
      if (!IsServerError(status, kXR_ItExists)) {
        names_.Require(status, "rename", settings_.suffix);
        return;
      }
    }
    std::vector<std::string> replaced;
    try {
      while (replaced.size() < kMostReplicas && names_.Examine("")) replaced.push_back(names_.SetAside("", ".old"));
      names_.Require(Rename(), "rename", settings_.suffix);
    } catch (const Error& error) {
      if (replaced.empty()) throw;
      throw Error(Format("{}; the earlier file is now '{}'", error.what(), names_.Shown(replaced.front())));
    }
    for (const std::string& old : replaced) {
      Failure failure;
      if (!settings_.keepsReplaced) failure.Catch([&] { names_.Remove(old); });
      if (!settings_.keepsReplaced && !failure.IsSet()) continue;
      names_.Warn(Format("the earlier '{}' is kept as '{}'", names_.Shown(""), names_.Shown(old)));
    }
  }

  ServerOutputSettings settings_;
  std::mutex mutex_;  ///< Guards all below.
  XRootDNames names_;
  std::optional<XRootDUpload> upload_;
  Failure failure_;
  bool isRedirected_ = false;
  bool isLost_ = false;
};

}  // namespace

bool IsXRootDUrl(const std::string& url) {
  const std::string scheme = SchemeOf(url);
  return scheme == "root" || scheme == "roots" || scheme == "xroot" || scheme == "xroots";
}

std::unique_ptr<ServerOutput> CreateXRootDFile(const std::string& url, const ServerOutputSettings& settings) {
  return std::make_unique<XRootDOutput>(url, settings);
}

}  // namespace sheaf

// A file on an XRootD server.
#include <XrdCl/XrdClDefaultEnv.hh>
#include <XrdCl/XrdClFile.hh>
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/remote/remote_file.hpp"

namespace sheaf {
namespace {

// The protocol allows a vector read 1024 chunks of just under 2 MiB.
constexpr std::size_t kMostChunks = 1024;
constexpr std::size_t kLargestChunk = 512 * kKiB;
constexpr std::size_t kLargestRequest = 8 * kMiB;

/// What a server says of a file that is open there.
struct ServedVersion {
  std::uint64_t size = 0;
  std::uint64_t modified = 0;
  Bytes start;

  bool operator==(const ServedVersion&) const = default;
};

/// Collects the answers to reads that are in flight together.
class Answers final : public XrdCl::ResponseHandler {
 public:
  explicit Answers(ServedVersion& version) : version_(&version) {}

  template <typename Send>
  void Ask(const Send& send) {
    const XrdCl::XRootDStatus status = send(this);
    const std::scoped_lock lock(mutex_);
    if (status.IsOK()) ++open_;
    if (status_.IsOK()) status_ = status;
  }

  void HandleResponse(XrdCl::XRootDStatus* status, XrdCl::AnyObject* response) override {
    const std::unique_ptr<XrdCl::XRootDStatus> ownedStatus(status);
    const std::unique_ptr<XrdCl::AnyObject> ownedResponse(response);
    XrdCl::ChunkInfo* chunk = nullptr;
    XrdCl::VectorReadInfo* chunks = nullptr;
    XrdCl::StatInfo* state = nullptr;
    if (response != nullptr) {
      response->Get(state);
      response->Get(chunk);
      response->Get(chunks);
    }
    const std::scoped_lock lock(mutex_);
    if (state != nullptr) {
      version_->size = state->GetSize();
      version_->modified = state->GetModTime();
    }
    if (chunk != nullptr) bytes_ += chunk->length;
    if (chunks != nullptr) bytes_ += chunks->GetSize();
    if (status_.IsOK()) status_ = *status;
    --open_;
    answered_.notify_one();
  }

  /// The first error, or that fewer bytes came.
  XrdCl::XRootDStatus Wait(std::uint64_t bytes) {
    std::unique_lock lock(mutex_);
    while (open_ != 0) AwaitServer([&] { answered_.wait(lock); });
    if (status_.IsOK() && bytes_ != bytes) return {XrdCl::stError, XrdCl::errDataError, 0, "the file has shrunk"};
    return status_;
  }

 private:
  ServedVersion* version_;
  std::mutex mutex_;
  std::condition_variable answered_;
  std::int64_t open_ = 0;  ///< Below 0 while an answer is ahead of its Ask.
  std::uint64_t bytes_ = 0;
  XrdCl::XRootDStatus status_;
};

/// Also asks for `version`, whose start has its size already. That follows the reads, and costs no round trip.
XrdCl::XRootDStatus Fetch(XrdCl::File& file, std::span<const ReadPart> parts, ServedVersion& version,
                          std::uint16_t timeout) {
  Answers answers(version);
  XrdCl::ChunkList chunks;
  std::uint64_t chunkBytes = 0;
  const auto askForChunks = [&] {
    if (!chunks.empty()) answers.Ask([&](auto* handler) { return file.VectorRead(chunks, nullptr, handler, timeout); });
    chunks.clear();
    chunkBytes = 0;
  };
  std::uint64_t bytes = 0;
  for (const ReadPart& part : parts) {
    bytes += part.to.size();
    if (part.to.size() <= kLargestChunk && parts.size() > 1) {
      chunks.emplace_back(part.offset, part.to.size(), part.to.data());
      chunkBytes += part.to.size();
      if (chunks.size() == kMostChunks || chunkBytes >= kLargestRequest) askForChunks();
      continue;
    }
    for (std::size_t done = 0; done < part.to.size(); done += kLargestRequest) {
      const std::size_t size = std::min(kLargestRequest, part.to.size() - done);
      answers.Ask([&](auto* handler) { return file.Read(part.offset + done, size, &part.to[done], handler, timeout); });
    }
  }
  askForChunks();
  Bytes& start = version.start;
  if (!start.empty())
    answers.Ask([&](auto* handler) { return file.Read(0, start.size(), start.data(), handler, timeout); });
  answers.Ask([&](auto* handler) { return file.Stat(true, handler, timeout); });
  return answers.Wait(bytes + start.size());
}

class XRootDFile final : public VectorSource<Origin> {
 public:
  XRootDFile(const std::string& url, std::uint64_t timeout, std::uint64_t connections)
      : url_(url), name_(Redact(url)), timeout_(timeout), files_(connections) {
    // Time limits are otherwise looked at every 15 seconds. XRD_TIMEOUTRESOLUTION still wins.
    XrdCl::DefaultEnv::GetEnv()->PutInt("TimeoutResolution", 1);
    const std::size_t connection = ThreadsConnection();
    files_[connection] = Open(connection);
    first_ = files_[connection]->version;
    version_ = files_[connection]->Identify();
  }

  const std::string& Name() const override { return name_; }
  std::uint64_t Size() const override { return first_.size; }
  Stamp GetStamp() const override { return {.text = Format("{} {}", name_, first_.modified)}; }
  Bytes GetVersion() const override { return version_; }

  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override {
    Transfer([&] {
      const std::size_t connection = ThreadsConnection();
      const auto fetch = [&](Opened& opened) {
        ServedVersion now = opened.version;
        XrdCl::XRootDStatus status = Fetch(opened.file, parts, now, timeout_);
        if (status.IsOK() && now != opened.version) ThrowChanged(name_);
        return status;
      };
      const auto opened = FileOn(connection, nullptr);
      XrdCl::XRootDStatus status = fetch(*opened);
      if (!status.IsOK() && status.code != XrdCl::errOperationExpired)
        status = fetch(*FileOn(connection, opened.get()));
      Check(status);
    });
    return 0;
  }

 private:
  struct Opened {
    XrdCl::File file;
    ServedVersion version;

    Bytes Identify() const {
      std::string server;
      file.GetProperty("DataServer", server);
      return MakeVersion(version.size, version.start, server.substr(server.rfind('@') + 1),
                         std::to_string(version.modified));
    }
  };

  std::size_t ThreadsConnection() const {
    static std::atomic<std::size_t> threads = 0;
    thread_local const std::size_t thread = threads++;
    return thread % files_.size();
  }

  void Check(const XrdCl::XRootDStatus& status) const {
    if (status.IsOK()) return;
    std::string reason = status.ToStr();
    reason = reason.substr(0, std::min(reason.find('\n'), reason.find('?')));  // A query can hold a token.
    if (status.code == XrdCl::errOperationExpired) reason = Format("the server did not answer for {} s", timeout_);
    throw Error(Format("cannot read '{}': {}", name_, reason));
  }

  std::shared_ptr<Opened> Open(std::size_t connection) const {
    std::shared_ptr<Opened> opened(new Opened, [timeout = timeout_](Opened* closing) {
      if (closing->file.IsOpen()) std::ignore = AwaitServer([&] { return closing->file.Close(timeout); });
      delete closing;
    });
    XrdCl::File& file = opened->file;
    // The client would reopen a lost file without looking whether it is still the same.
    file.SetProperty("ReadRecovery", "false");
    // The client keeps one connection for each server and intent.
    const std::string intent =
        Format("{}xrdcl.intent=sheaf{}", url_.find('?') == std::string::npos ? '?' : '&', connection);
    const std::string url = connection == 0 ? url_ : url_ + intent;
    Check(AwaitServer([&] { return file.Open(url, XrdCl::OpenFlags::Read, XrdCl::Access::None, timeout_); }));
    XrdCl::StatInfo* answer = nullptr;
    Check(AwaitServer([&] { return file.Stat(false, answer, timeout_); }));
    const std::unique_ptr<XrdCl::StatInfo> status(answer);
    opened->version.start.resize(std::min<std::uint64_t>(status->GetSize(), kFileStartSize));
    Check(Fetch(file, {}, opened->version, timeout_));
    return opened;
  }

  /// Opens it on first use, or again if it is still the one that has `failed`.
  std::shared_ptr<Opened> FileOn(std::size_t connection, const Opened* failed) const {
    std::unique_lock lock(mutex_);
    if (files_[connection].get() != failed && files_[connection]) return files_[connection];
    lock.unlock();
    auto opened = Open(connection);
    if (!IsSameVersion(opened->Identify(), version_)) ThrowChanged(name_);
    lock.lock();
    return files_[connection] = opened;
  }

  std::string url_;
  std::string name_;
  std::uint16_t timeout_;
  ServedVersion first_;
  Bytes version_;
  mutable std::mutex mutex_;  ///< Guards the elements of `files_`.
  mutable std::vector<std::shared_ptr<Opened>> files_;
};

}  // namespace

std::shared_ptr<const Origin> OpenXRootDFile(const std::string& url, const Patience& patience,
                                             std::uint64_t connections) {
  return std::make_shared<XRootDFile>(url, patience.Timeout(), connections);
}

}  // namespace sheaf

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
/// The start of a ROOT file, which holds its UUID.
constexpr std::size_t kStartSize = 100;

/// Collects the answers to reads that are in flight together.
class Answers final : public XrdCl::ResponseHandler {
 public:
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
    if (response != nullptr) {
      response->Get(chunk);
      response->Get(chunks);
    }
    const std::scoped_lock lock(mutex_);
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
  std::mutex mutex_;
  std::condition_variable answered_;
  std::int64_t open_ = 0;  ///< Below 0 while an answer is ahead of its Ask.
  std::uint64_t bytes_ = 0;
  XrdCl::XRootDStatus status_;
};

XrdCl::XRootDStatus Fetch(XrdCl::File& file, std::span<const ReadPart> parts, std::uint16_t timeout) {
  Answers answers;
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
  return answers.Wait(bytes);
}

class XRootDFile final : public VectorSource<Origin> {
 public:
  XRootDFile(const std::string& url, std::uint64_t timeout, std::uint64_t connections)
      : url_(url), name_(Redact(url)), timeout_(timeout), files_(connections) {
    // Time limits are otherwise looked at every 15 seconds. XRD_TIMEOUTRESOLUTION still wins.
    XrdCl::DefaultEnv::GetEnv()->PutInt("TimeoutResolution", 1);
    const std::size_t connection = ThreadsConnection();
    files_[connection] = Open(connection, version_);
  }

  const std::string& Name() const override { return name_; }
  std::uint64_t Size() const override { return version_.size; }
  Stamp GetStamp() const override { return {.text = Format("{} {}", name_, version_.modified)}; }

  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override {
    Transfer([&] {
      const std::size_t connection = ThreadsConnection();
      const auto file = FileOn(connection, nullptr);
      XrdCl::XRootDStatus status = Fetch(*file, parts, timeout_);
      if (!status.IsOK() && status.code != XrdCl::errOperationExpired) {
        status = Fetch(*FileOn(connection, file.get()), parts, timeout_);
      }
      Check(status);
    });
    return 0;
  }

 private:
  struct Version {
    std::uint64_t size = 0;
    std::uint64_t modified = 0;
    Bytes start;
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

  std::shared_ptr<XrdCl::File> Open(std::size_t connection, Version& version) const {
    std::shared_ptr<XrdCl::File> file(new XrdCl::File, [timeout = timeout_](XrdCl::File* opened) {
      if (opened->IsOpen()) std::ignore = AwaitServer([&] { return opened->Close(timeout); });
      delete opened;
    });
    // The client would reopen a lost file without looking whether it is still the same.
    file->SetProperty("ReadRecovery", "false");
    // The client keeps one connection for each server and intent.
    const std::string intent =
        Format("{}xrdcl.intent=sheaf{}", url_.find('?') == std::string::npos ? '?' : '&', connection);
    const std::string url = connection == 0 ? url_ : url_ + intent;
    Check(AwaitServer([&] { return file->Open(url, XrdCl::OpenFlags::Read, XrdCl::Access::None, timeout_); }));
    XrdCl::StatInfo* answer = nullptr;
    Check(AwaitServer([&] { return file->Stat(false, answer, timeout_); }));
    const std::unique_ptr<XrdCl::StatInfo> status(answer);
    version = {.size = status->GetSize(),
               .modified = status->GetModTime(),
               .start = Bytes(std::min<std::uint64_t>(status->GetSize(), kStartSize), '\0')};
    const ReadPart start{.offset = 0, .to = version.start};
    Check(Fetch(*file, {&start, 1}, timeout_));
    return file;
  }

  /// Opens it on first use, or again if it is still the one that has `failed`.
  std::shared_ptr<XrdCl::File> FileOn(std::size_t connection, const XrdCl::File* failed) const {
    std::unique_lock lock(mutex_);
    if (files_[connection].get() != failed && files_[connection]) return files_[connection];
    lock.unlock();
    Version version;
    auto file = Open(connection, version);
    // Replicas on other servers may have other times.
    if (version.size != version_.size || version.start != version_.start) {
      throw Error(Format("'{}' changed while it was read", name_));
    }
    lock.lock();
    return files_[connection] = file;
  }

  std::string url_;
  std::string name_;
  std::uint16_t timeout_;
  Version version_;
  mutable std::mutex mutex_;  ///< Guards the elements of `files_`.
  mutable std::vector<std::shared_ptr<XrdCl::File>> files_;
};

}  // namespace

std::shared_ptr<const Origin> OpenXRootDFile(const std::string& url, std::uint64_t timeout, std::uint64_t connections) {
  return std::make_shared<XRootDFile>(url, timeout, connections);
}

}  // namespace sheaf

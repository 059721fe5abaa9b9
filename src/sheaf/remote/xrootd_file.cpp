// A file on an XRootD server.
#include <XProtocol/XProtocol.hh>
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <ranges>

#include "sheaf/base/format.hpp"
#include "sheaf/base/per_process.hpp"
#include "sheaf/base/reader_number.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/remote/remote_file.hpp"
#include "sheaf/remote/xrootd_client.hpp"

namespace sheaf {
namespace {

// The protocol allows a vector read 1024 chunks of just under 2 MiB.
constexpr std::size_t kMostChunks = 1024;
constexpr std::size_t kLargestChunk = 512 * kKiB;
constexpr std::size_t kLargestRequest = 8 * kMiB;
constexpr std::size_t kSmallestRequest = 32 * kKiB;

/// What a server says of a file that is open there.
struct ServedVersion {
  std::uint64_t size = 0;
  std::uint64_t modified = 0;
  Bytes start;

  bool operator==(const ServedVersion&) const = default;
};

/// One try of reading some parts, with all its requests in flight together.
class Reads {
 public:
  /// Also asks for `version`, whose start has its size already. That follows the reads, and costs no round trip.
  Reads(XrdCl::File& file, std::span<const ReadPart> parts, std::size_t largestRequest, ServedVersion& version)
      : file_(&file), version_(&version) {
    std::vector<ReadPart> chunks;
    std::uint64_t chunkBytes = 0;
    for (const ReadPart& part : parts) {
      if (part.to.size() <= std::min(kLargestChunk, largestRequest) && parts.size() > 1) {
        chunks.push_back(part);
        chunkBytes += part.to.size();
        if (chunks.size() < kMostChunks && chunkBytes < largestRequest) continue;
        requests_.emplace_back(*this, std::exchange(chunks, {}));
        chunkBytes = 0;
        continue;
      }
      for (std::size_t done = 0; done < part.to.size(); done += largestRequest) {
        const std::span<char> to = part.to.subspan(done, std::min(largestRequest, part.to.size() - done));
        requests_.emplace_back(*this, std::vector<ReadPart>{{.offset = part.offset + done, .to = to}});
      }
    }
    if (!chunks.empty()) requests_.emplace_back(*this, std::move(chunks));
    partRequests_ = requests_.size();
    if (!version.start.empty())
      requests_.emplace_back(*this, std::vector<ReadPart>{{.offset = 0, .to = version.start}});
    requests_.emplace_back(*this, std::vector<ReadPart>());
  }

  /// Returns the first error, once no request is in flight.
  XrdCl::XRootDStatus Run() {
    open_ = requests_.size();
    for (Request& request : requests_) {
      if (const XrdCl::XRootDStatus status = request.Send(); !status.IsOK()) Count(status);
    }
    std::unique_lock lock(mutex_);
    while (open_ != 0) AwaitServer([&] { answered_.wait(lock); });
    return status_;
  }

  /// Of the parts, what has not arrived.
  std::vector<ReadPart> Missing() const {
    std::vector<ReadPart> missing;
    for (const Request& request : requests_ | std::views::take(partRequests_)) {
      if (!request.isDone) missing.insert(missing.end(), request.parts.begin(), request.parts.end());
    }
    return missing;
  }

 private:
  /// A read, a vector read, or without parts the question for the size and the time.
  struct Request final : XrdCl::ResponseHandler {
    Request(Reads& owner, std::vector<ReadPart> wanted) : reads(&owner), parts(std::move(wanted)) {}

    XrdCl::XRootDStatus Send() {
      XrdCl::File& file = *reads->file_;
      if (parts.empty()) return file.Stat(true, this, xrootd::kNoLimit);
      if (parts.size() == 1)
        return file.Read(parts[0].offset, parts[0].to.size(), parts[0].to.data(), this, xrootd::kNoLimit);
      XrdCl::ChunkList chunks;
      for (const ReadPart& part : parts) chunks.emplace_back(part.offset, part.to.size(), part.to.data());
      return file.VectorRead(chunks, nullptr, this, xrootd::kNoLimit);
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
      if (state != nullptr) {
        reads->version_->size = state->GetSize();
        reads->version_->modified = state->GetModTime();
      }
      std::uint64_t lacking = 0;
      for (const ReadPart& part : parts) lacking += part.to.size();
      if (chunk != nullptr) lacking -= chunk->length;
      if (chunks != nullptr) lacking -= chunks->GetSize();
      if (status->IsOK() && lacking != 0) *status = {XrdCl::stError, XrdCl::errDataError, 0, "the file has shrunk"};
      isDone = status->IsOK();
      reads->Count(*status);
    }

    Reads* reads;
    std::vector<ReadPart> parts;
    bool isDone = false;
  };

  void Count(const XrdCl::XRootDStatus& status) {
    const std::scoped_lock lock(mutex_);
    if (status_.IsOK()) status_ = status;
    --open_;
    answered_.notify_one();
  }

  XrdCl::File* file_;
  ServedVersion* version_;
  std::deque<Request> requests_;
  std::size_t partRequests_ = 0;  ///< They come first.
  std::mutex mutex_;              ///< Guards the members below.
  std::condition_variable answered_;
  std::size_t open_ = 0;
  XrdCl::XRootDStatus status_;
};

/// The client's thread holds on to a file for a moment after it has reported it closed. If that thread is the last to
/// let go, and the program forks just then, the two wait for each other for ever. So closed files are kept for a while.
void KeepClosed(std::unique_ptr<XrdCl::File> file) {
  constexpr std::size_t kKept = 64;
  static auto* closed = new std::deque<std::unique_ptr<XrdCl::File>>;
  std::unique_ptr<XrdCl::File> oldest;  // It ends outside the lock.
  const std::scoped_lock lock(ForkSafeMutex());
  closed->push_back(std::move(file));
  if (closed->size() <= kKept) return;
  oldest = std::move(closed->front());
  closed->pop_front();
}

/// The file, open on one data server.
struct Replica {
  explicit Replica(Patience given) : patience(std::move(given)) {
    // The client would reopen a lost file without looking whether it is still the same.
    file.SetProperty("ReadRecovery", "false");
  }
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;
  ~Replica() {
    if (!file.IsOpen() || hasFailed) return;  // The client then closes it without waiting.
    const xrootd::Watch watch(patience);
    if (AwaitServer([&] { return file.Close(xrootd::LimitOf(patience)); }).IsOK()) KeepClosed(std::move(owned));
  }

  XrdCl::XRootDStatus Open(const std::string& url, std::uint16_t limit) {
    XrdCl::XRootDStatus status =
        AwaitServer([&] { return file.Open(url, XrdCl::OpenFlags::Read, XrdCl::Access::None, limit); });
    xrootd::NoteContact(url, status);
    XrdCl::StatInfo* answer = nullptr;
    if (status.IsOK()) status = AwaitServer([&] { return file.Stat(false, answer, limit); });
    if (!status.IsOK()) return status;
    const std::unique_ptr<XrdCl::StatInfo> state(answer);
    version.start.resize(std::min<std::uint64_t>(state->GetSize(), kFileStartSize));
    return Reads(file, {}, kLargestRequest, version).Run();
  }

  /// "HOST:PORT". Empty if it was never open.
  std::string Server() const {
    std::string server;
    file.GetProperty("DataServer", server);
    return server.substr(server.rfind('@') + 1);
  }

  Bytes Identify() const {
    return MakeVersion(version.size, version.start, Server(), std::to_string(version.modified));
  }

  Patience patience;
  std::unique_ptr<XrdCl::File> owned = std::make_unique<XrdCl::File>();
  XrdCl::File& file = *owned;
  ServedVersion version;
  std::atomic<bool> hasFailed = false;
};

class XRootDFile final : public VectorSource<Origin> {
 public:
  XRootDFile(const std::string& url, Patience patience, std::uint64_t connections)
      : url_(url), name_(Redact(url)), patience_(std::move(patience)), replicas_(connections) {
    const xrootd::Watch watch(patience_);
    Retry retry(patience_, ServerOf(url_));
    const std::size_t connection = ThreadsConnection();
    const auto replica = replicas_[connection] = Open(connection, retry, {});
    retry.NoteProgress();
    first_ = replica->version;
    version_ = replica->Identify();
    const XrdCl::URL door(url_);
    isRedirected_ = replica->Server() != Format("{}:{}", door.GetHostName(), door.GetPort());
  }

  const std::string& Name() const override { return name_; }
  std::uint64_t Size() const override { return first_.size; }
  Stamp GetStamp() const override { return {.text = Format("{} {}", name_, first_.modified)}; }
  Bytes GetVersion() const override { return version_; }

  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override {
    const xrootd::Watch watch(patience_);
    const std::size_t connection = ThreadsConnection();
    Retry retry(patience_, ServerOf(url_));
    std::vector<ReadPart> missing(parts.begin(), parts.end());
    // Only whole answers are kept, so smaller ones get through a connection that keeps breaking.
    for (std::size_t largest = kLargestRequest;; largest = std::max(largest / 4, kSmallestRequest)) {
      const std::shared_ptr<Replica> replica = ReplicaOn(connection, retry);
      ServedVersion now = replica->version;
      Reads reads(replica->file, missing, largest, now);
      const XrdCl::XRootDStatus status = reads.Run();
      if (status.IsOK() && now != replica->version) ThrowChanged(name_);
      const std::uint64_t before = SizeOf(missing);
      missing = reads.Missing();
      if (SizeOf(missing) < before) retry.NoteProgress();
      if (status.IsOK()) return 0;
      replica->hasFailed = true;
      // After any other fault, opening anew once tells whether the file has changed, and may lead to another replica.
      if (xrootd::MayPass(status)) {
        retry.Pause(Explain(status));
      } else if (largest != kLargestRequest) {
        throw IoError(Explain(status));
      }
    }
  }

 private:
  static std::uint64_t SizeOf(std::span<const ReadPart> parts) {
    std::uint64_t size = 0;
    for (const ReadPart& part : parts) size += part.to.size();
    return size;
  }

  std::size_t ThreadsConnection() const { return (ReaderNumber::Get() - 1) % replicas_.size(); }

  std::string Explain(const XrdCl::XRootDStatus& status) const {
    return Format("cannot read '{}': {}", name_, xrootd::Explain(status, patience_));
  }

  /// Every other try asks a redirector to avoid the server that has `failed`, which may have the only replica.
  std::shared_ptr<Replica> Open(std::size_t connection, Retry& retry, const std::string& failed) const {
    std::string name = std::to_string(connection);
    for (int tries = 0;; ++tries) {
      std::string url = xrootd::OnConnection(url_, name);
      const bool avoids = isRedirected_ && !failed.empty() && tries % 2 == 0;
      std::uint16_t limit = xrootd::LimitOf(patience_);
      if (avoids) {
        // A redirector without another replica puts the client off, while the old server may be back.
        limit = std::min<int>(limit, 5 * (tries + 1));
        const std::string before = XrdCl::URL::ParamsMap(XrdCl::URL(url_).GetParams())["tried"];
        const std::string host = failed.substr(0, failed.rfind(':'));
        url = xrootd::WithParameter(url, "tried", before.empty() ? host : Format("{},{}", before, host));
        url = xrootd::WithParameter(url, "triedrc", "srverr");
      }
      auto replica = std::make_shared<Replica>(patience_);
      const XrdCl::XRootDStatus status = replica->Open(url, limit);
      if (status.IsOK()) return replica;
      replica->hasFailed = true;
      // A redirector knows no file whose server is away.
      const bool isAway = isRedirected_ && status.code == XrdCl::errErrorResponse && status.errNo == kXR_NotFound;
      if (!avoids && !isAway && !xrootd::MayPass(status)) throw IoError(Explain(status));
      // The answer may be stuck behind the data of other threads.
      if (status.code == XrdCl::errOperationExpired) name = Format("{}.{}", connection, tries);
      if (!avoids) retry.Pause(Explain(status));
    }
  }

  /// Opens it on first use, and again once it has failed.
  std::shared_ptr<Replica> ReplicaOn(std::size_t connection, Retry& retry) const {
    std::unique_lock lock(mutex_);
    std::shared_ptr<Replica> old = replicas_[connection];
    lock.unlock();
    if (old && !old->hasFailed) return old;
    auto replica = Open(connection, retry, old ? old->Server() : "");
    if (!IsSameVersion(replica->Identify(), version_) ||
        (old && !IsSameVersion(replica->Identify(), old->Identify()))) {
      ThrowChanged(name_);
    }
    lock.lock();
    old = std::exchange(replicas_[connection], replica);
    return replica;
  }

  std::string url_;
  std::string name_;
  Patience patience_;
  ServedVersion first_;
  Bytes version_;
  bool isRedirected_ = false;
  mutable std::mutex mutex_;  ///< Guards the elements of `replicas_`.
  mutable std::vector<std::shared_ptr<Replica>> replicas_;
};

}  // namespace

std::shared_ptr<const Origin> OpenXRootDFile(const std::string& url, const Patience& patience,
                                             std::uint64_t connections) {
  return std::make_shared<XRootDFile>(url, patience, connections);
}

}  // namespace sheaf

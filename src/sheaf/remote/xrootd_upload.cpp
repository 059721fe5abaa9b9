#include "sheaf/remote/xrootd_upload.hpp"

#include <algorithm>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/storage/origin.hpp"

namespace sheaf {
namespace {

/// Small, as each answer is the sign that a slow link still moves.
constexpr std::uint64_t kUploadChunk = 256 * kKiB;
constexpr std::uint64_t kMostFlyingBytes = 32 * kMiB;
/// What a server that crashes can lose, and so what is read back after a fault.
constexpr std::uint64_t kMostUnsyncedBytes = 256 * kMiB;

XrdCl::XRootDStatus ReadUpTo(XrdCl::File& file, Span span, std::uint16_t timeout, Bytes& bytes) {
  bytes.resize(span.length);
  std::uint32_t count = 0;
  auto status = AwaitServer([&] { return file.Read(span.offset, span.length, bytes.data(), count, timeout); });
  bytes.resize(count);
  return status;
}

}  // namespace

XrdCl::XRootDStatus LookForMark(XrdCl::File& file, ByteView mark, std::uint16_t timeout, bool& isMarked) {
  Bytes start;
  auto status = ReadUpTo(file, {.offset = 0, .length = kFileStartSize}, timeout, start);
  isMarked = start.empty() || start.find(mark) != Bytes::npos;
  return status;
}

XRootDUpload::XRootDUpload(XRootDNames& names, std::string suffix, Bytes mark, std::shared_ptr<XrdCl::File> file)
    : names_(&names),
      suffix_(std::move(suffix)),
      mark_(std::move(mark)),
      file_(std::move(file)),
      isRedirected_(names.WasRedirected(*file_)),
      hasChecksums_(names.TakesChecksums(*file_)) {}

void XRootDUpload::WriteAt(std::uint64_t offset, ByteView bytes) {
  const auto isAnswered = [](const Chunk& chunk) {
    return chunk.answer.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  for (std::uint64_t done = 0; done < bytes.size(); done += kUploadChunk) {
    while (!flying_.empty() && (flyingBytes_ >= kMostFlyingBytes || isAnswered(flying_.front()))) LandOldest();
    if (unsyncedBytes_ >= kMostUnsyncedBytes) Sync();
    Chunk chunk{.offset = offset + done, .bytes = std::make_shared<Bytes>(bytes.substr(done, kUploadChunk))};
    Send(chunk);
    flyingBytes_ += flying_.emplace_back(std::move(chunk)).bytes->size();
  }
}

void XRootDUpload::Send(Chunk& chunk) const {
  const auto promise = std::make_shared<std::promise<Status>>();
  chunk.answer = promise->get_future();
  XrdCl::ResponseHandler* handler = XrdCl::ResponseHandler::Wrap(
      [promise, bytes = chunk.bytes](Status& status, XrdCl::AnyObject& /*response*/) { promise->set_value(status); });
  using xrootd::kNoLimit;  // Await has one for silence.
  const Bytes& bytes = *chunk.bytes;
  std::vector<std::uint32_t> checksums;  // The client computes them.
  const Status status = hasChecksums_
                            ? file_->PgWrite(chunk.offset, bytes.size(), bytes.data(), checksums, handler, kNoLimit)
                            : file_->Write(chunk.offset, bytes.size(), bytes.data(), handler, kNoLimit);
  if (!status.IsOK()) handler->HandleResponse(new Status(status), nullptr);
}

XRootDUpload::Status XRootDUpload::Await(Chunk& chunk) const {
  const auto waited = AwaitServer([&] { return chunk.answer.wait_for(std::chrono::seconds(names_->Timeout())); });
  return waited == std::future_status::ready ? chunk.answer.get() : Status(XrdCl::stError, XrdCl::errOperationExpired);
}

void XRootDUpload::LandOldest() {
  Persist([&] { return Await(flying_.front()); });
  const Span span{.offset = flying_.front().offset, .length = flying_.front().bytes->size()};
  unsynced_.push_back({.span = span, .checksum = Checksum(*flying_.front().bytes)});
  flying_.pop_front();
  flyingBytes_ -= span.length;
  unsyncedBytes_ += span.length;
  end_ = std::max(end_, span.End());
}

Bytes XRootDUpload::Read(Span span) {
  while (!flying_.empty()) LandOldest();
  Bytes bytes;
  Persist([&] { return ReadUpTo(*file_, span, names_->Timeout(), bytes); });
  if (bytes.size() < span.length) throw IoError(Format("'{}' has got shorter", names_->Shown(suffix_)));
  return bytes;
}

void XRootDUpload::Sync() {
  while (!flying_.empty()) LandOldest();
  if (unsynced_.empty()) return;
  Persist([&] { return AwaitServer([&] { return file_->Sync(names_->Timeout()); }); });
  unsynced_.clear();
  unsyncedBytes_ = 0;
}

void XRootDUpload::Close() {
  Sync();
  Persist([&] { return names_->Close(*file_); });
  file_.reset();
}

void XRootDUpload::Drop() {
  for (Chunk& chunk : flying_) {
    if (file_ && chunk.answer.valid() && Await(chunk).code == XrdCl::errOperationExpired) file_.reset();
  }
  if (file_) std::ignore = names_->Close(*std::exchange(file_, nullptr));
}

void XRootDUpload::Persist(const std::function<Status()>& step) {
  bool isRepeated = false;
  Status status;
  try {
    status = names_->Persist("write", suffix_, [&] {
      const Status opened = std::exchange(isRepeated, true) ? Reopen() : Status();
      return opened.IsOK() ? step() : opened;
    });
  } catch (const Error&) {
    file_.reset();  // There is no use in waiting for it again.
    throw;
  }
  names_->Require(status, "write", suffix_);
}

XRootDUpload::Status XRootDUpload::Reopen() {
  using XrdCl::OpenFlags;
  // By force, as the server may not know yet that the old connection is dead.
  Status status = names_->Open(file_, suffix_, OpenFlags::Update | OpenFlags::Force);
  // So says a redirector while the file's server is away.
  if (isRedirected_ && IsServerError(status, kXR_NotFound)) status.errNo = kXR_noserver;
  if (status.IsOK()) status = ReadBack();
  if (!status.IsOK()) return status;
  for (Chunk& chunk : flying_) Send(chunk);
  return status;
}

XRootDUpload::Status XRootDUpload::ReadBack() {
  const auto refuse = [&](const char* what) {
    return Error(Format("'{}' {} while the connection was lost", names_->Shown(suffix_), what));
  };
  bool isMarked = false;
  Status status = LookForMark(*file_, mark_, names_->Timeout(), isMarked);
  if (status.IsOK() && !isMarked) throw refuse("was replaced");
  Bytes bytes;
  if (status.IsOK() && end_ > 0) {
    status = ReadUpTo(*file_, {.offset = end_ - 1, .length = 1}, names_->Timeout(), bytes);
    if (status.IsOK() && bytes.empty()) throw refuse("has got shorter");
  }
  for (const Confirmed& confirmed : unsynced_) {
    if (status.IsOK()) status = ReadUpTo(*file_, confirmed.span, names_->Timeout(), bytes);
    if (status.IsOK() && Checksum(bytes) != confirmed.checksum) throw refuse("has lost what its server had confirmed");
  }
  return status;
}

}  // namespace sheaf

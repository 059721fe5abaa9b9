#pragma once

#include <deque>
#include <future>
#include <vector>

#include "sheaf/base/bytes.hpp"
#include "sheaf/remote/xrootd_names.hpp"

namespace sheaf {

/// Whether the start of an open file holds `mark`.
XrdCl::XRootDStatus LookForMark(XrdCl::File& file, ByteView mark, std::uint16_t timeout, bool& isMarked);

/// The writes to one file on an XRootD server, many of them in flight. After a fault it opens the file again, makes
/// sure that the server has all that it confirmed, and repeats the rest. For one thread at a time.
class XRootDUpload {
 public:
  /// `file` is new and open. `names` must outlive the upload.
  XRootDUpload(XRootDNames& names, std::string suffix, Bytes mark, std::shared_ptr<XrdCl::File> file);

  void WriteAt(std::uint64_t offset, ByteView bytes);
  Bytes Read(Span span);
  void Sync();
  /// Syncs first.
  void Close();
  /// Closes the file if that takes no new connection.
  void Drop();
  /// Of what the server has confirmed.
  std::uint64_t End() const { return end_; }

 private:
  using Status = XrdCl::XRootDStatus;

  struct Chunk {
    std::uint64_t offset = 0;
    std::shared_ptr<const Bytes> bytes;  ///< Its request shares them, as it may outlast the upload.
    std::future<Status> answer;
  };
  struct Confirmed {
    Span span;
    std::uint64_t checksum = 0;
  };

  /// Runs `step` on an open file until it succeeds, or throws.
  void Persist(const std::function<Status()>& step);
  Status Reopen();
  Status ReadBack();
  void Send(Chunk& chunk) const;
  Status Await(Chunk& chunk) const;
  void LandOldest();

  XRootDNames* names_;
  std::string suffix_;
  Bytes mark_;
  std::shared_ptr<XrdCl::File> file_;  ///< Null after a fault.
  bool isRedirected_;
  bool hasChecksums_;
  std::deque<Chunk> flying_;
  std::uint64_t flyingBytes_ = 0;
  std::vector<Confirmed> unsynced_;
  std::uint64_t unsyncedBytes_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace sheaf

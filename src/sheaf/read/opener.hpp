#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sheaf/read_options.hpp"
#include "sheaf/remote/retry.hpp"
#include "sheaf/storage/origin.hpp"
#include "sheaf/traffic.hpp"

namespace sheaf {

/// A path, or the URL of a server or store, with nothing in between.
std::shared_ptr<const Origin> OpenOrigin(const std::string& url, const ReadOptions& options = {});
bool IsLocal(const std::string& url);
Patience PatienceWithOrigin(const ReadOptions& options);
/// The system would take it for the end of the name. `owner` is as in "the name of an input".
void RequireNoNul(const std::string& name, const char* owner);

/// Who gets the bytes. sheaf's own readers say when these fail a checksum; for the others, they are checked beforehand.
enum class Reader : std::uint8_t { kOwn, kRootNTuple, kRootFile, kOther };

struct OpenedBytes {
  std::shared_ptr<const ByteSource> source;
  bool isCached = false;  ///< Then the file's header and keys are at hand, however small the reads of them.
};

/// What the openings of one input in one job have met. Thread-safe.
class SeenVersions {
 public:
  /// Throws, naming the input, unless `version` is the same as all before.
  void Add(const std::string& name, const Bytes& version);
  /// Empty before the first.
  Bytes First() const;

 private:
  std::vector<Bytes> versions_;  ///< One for each replica.
};

/// Puts the cache and the meter that the options ask for in front of origins. What it opens may outlive it, and opens
/// itself again in a forked child. Thread-safe.
class Opener {
 public:
  /// `rank` is for the trace.
  Opener(ReadOptions options, std::int64_t rank);

  std::shared_ptr<const ByteSource> Open(
      const std::string& url, const std::shared_ptr<SeenVersions>& seen = std::make_shared<SeenVersions>()) const;
  OpenedBytes OpenFor(Reader reader, const std::string& url, const std::shared_ptr<SeenVersions>& seen) const;
  /// The version that Open would meet now.
  Bytes GetVersion(const std::string& url) const;
  /// The inputs that the cache knows.
  std::vector<std::string> ListCached() const;
  Traffic GetTraffic() const;
  /// Waits for the cache, and completes the trace.
  void Finish() const;

 private:
  class Path;
  struct Shared;

  std::shared_ptr<const Shared> shared_;
};

}  // namespace sheaf

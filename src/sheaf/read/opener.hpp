#pragma once

#include <memory>
#include <string>

#include "sheaf/read_options.hpp"
#include "sheaf/storage/origin.hpp"
#include "sheaf/traffic.hpp"

namespace sheaf {

class Cache;
class Meter;

/// A path, or the URL of a server or store, with nothing in between.
std::shared_ptr<const Origin> OpenOrigin(const std::string& url, const ReadOptions& options = {});

/// Puts the cache and the meter that the options ask for in front of origins. What it opens may outlive it.
/// Thread-safe.
class Opener {
 public:
  /// `rank` is for the trace.
  Opener(ReadOptions options, std::int64_t rank);

  std::shared_ptr<const ByteSource> Open(const std::string& url) const;
  Traffic GetTraffic() const;
  /// Waits for the cache, and completes the trace.
  void Finish() const;

 private:
  ReadOptions options_;
  std::shared_ptr<Meter> meter_;
  std::shared_ptr<Cache> cache_;
};

}  // namespace sheaf

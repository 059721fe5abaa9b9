#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sheaf/read_options.hpp"
#include "sheaf/source.hpp"
#include "sheaf/traffic.hpp"

class TFile;

namespace sheaf {

/// What a ROOT file holds, by "name" or "folder/name".
struct Contents {
  std::vector<std::string> datasets;                         ///< RNTuples and TTrees.
  std::vector<std::string> objects;                          ///< Everything else, except folders.
  std::vector<std::pair<std::string, std::string>> folders;  ///< Each with its title.
  std::uint64_t bytes = 0;                                   ///< Of the whole file.
};

/// Opens paths and URLs with one set of read options, for one job. It reads one version of each input: once that
/// can no longer be had, it throws. Copies share the cache, the trace and the counts. Thread-safe. In a forked child,
/// it and its sources connect anew.
class Inputs {
 public:
  /// `rank` is what the trace calls this process. It adds to a trace that exists.
  explicit Inputs(const ReadOptions& options = {}, int rank = 0);

  Contents ListContents(const std::string& url) const;
  /// As Source::Open.
  Source Open(const std::string& url, const std::string& dataset, const std::vector<std::string>& columns = {}) const;
  /// For sheaf's own use. Opens a file with ROOT, to read these objects; throws if ROOT would meet damage on the way.
  std::unique_ptr<TFile> OpenForObjects(const std::string& url, const std::vector<std::string>& objects) const;
  /// For sheaf's own use. The version that it reads, for the other processes of the job to require.
  std::string GetVersion(const std::string& url) const;
  void RequireVersion(const std::string& url, const std::string& version) const;

  /// Waits until the cache holds what was read and is within its limit, and completes the trace.
  Traffic Finish() const;

 private:
  class State;

  std::shared_ptr<State> state_;
};

}  // namespace sheaf

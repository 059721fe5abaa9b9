#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sheaf/read_options.hpp"
#include "sheaf/source.hpp"
#include "sheaf/traffic.hpp"

namespace sheaf {

/// Opens paths and URLs with one set of read options, for one job: a URL that it opened lately is not opened anew.
/// Copies share the cache, the trace and the counts. Thread-safe.
class Inputs {
 public:
  /// `rank` is what the trace calls this process. It adds to a trace that exists.
  explicit Inputs(const ReadOptions& options = {}, int rank = 0);

  // As the functions of these names in source.hpp.
  Contents ListContents(const std::string& url) const;
  std::unique_ptr<TFile> OpenForObjects(const std::string& url, const std::vector<std::string>& objects) const;
  Source Open(const std::string& url, const std::string& dataset, const std::vector<std::string>& columns = {}) const;

  /// Waits until the cache holds what was read and is within its limit, and completes the trace.
  Traffic Finish() const;

 private:
  class State;

  std::shared_ptr<State> state_;
};

}  // namespace sheaf

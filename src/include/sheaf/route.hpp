#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sheaf/read_options.hpp"
#include "sheaf/traffic.hpp"

namespace ROOT {
class RNTupleReader;
}

namespace sheaf {

/// A name under which ROOT's own RNTupleReader, RDataFrame and TFile::Open read `url` through sheaf, with these
/// options. It reads one version of the input: after a change, call Route again. It also works in any other process
/// that has called Route or EnableRoutes, such as a Dask worker; for a URL with a password or query, which the name
/// does not hold, that process must have called Route with the URL. Warnings go to standard error.
std::string Route(const std::string& url, const ReadOptions& options = {});
void EnableRoutes();
/// For sheaf's own use. A name that reads the version that Inputs::GetVersion gave, in any process.
std::string RouteToVersion(const std::string& url, const ReadOptions& options, const std::string& version);

/// For sheaf's own use.
struct RoutedInput {
  std::string url;
  std::string name;
};
/// For sheaf's own use. The inputs that paths, URLs and patterns stand for, with names that read their present versions
/// in any process. Throws for one that cannot be opened.
std::vector<RoutedInput> RouteAll(const std::vector<std::string>& patterns, const ReadOptions& options);

/// An ordinary reader of a path or any URL.
std::unique_ptr<ROOT::RNTupleReader> OpenReader(const std::string& dataset, const std::string& url,
                                                const ReadOptions& options = {});

/// What this process has read under such names. It first waits for their caches, and completes their traces.
Traffic RoutedTraffic();

}  // namespace sheaf

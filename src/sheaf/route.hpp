#pragma once

#include <map>
#include <memory>
#include <string>

#include "sheaf/read_options.hpp"
#include "sheaf/traffic.hpp"

namespace ROOT {
class RNTupleReader;
}

namespace sheaf {

/// A name under which ROOT's own RNTupleReader, RDataFrame and TFile::Open read `url` through sheaf, with these
/// options. It also works in any other process that has called Route or EnableRoutes, such as a Dask worker. Warnings
/// go to standard error.
std::string Route(const std::string& url, const ReadOptions& options = {});
void EnableRoutes();

/// An ordinary reader of a path or any URL.
std::unique_ptr<ROOT::RNTupleReader> OpenReader(const std::string& dataset, const std::string& url,
                                                const ReadOptions& options = {});

/// What this process has read under such names. It first waits for their caches, and completes their traces.
Traffic RoutedTraffic();

// The rest is for sheaf's own use, behind `sheaf env`.

/// Where the user's own .rootrc is, also while the variables below are set.
std::string RootSettingsFolder();
/// The environment variables under which any program reads the RNTuples at root:// and http(s):// URLs through sheaf,
/// with these options. Writes what ROOT needs for that into `folder`.
std::map<std::string, std::string> PrepareEnvironment(const ReadOptions& options, const std::string& folder);

}  // namespace sheaf

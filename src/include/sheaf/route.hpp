#pragma once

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

}  // namespace sheaf

#pragma once

#include <ROOT/RDataFrame.hxx>
#include <string>
#include <vector>

#include "sheaf/route.hpp"

namespace sheaf {

/// An ordinary RDataFrame on the RNTuples or TTrees at paths or any URLs, which may have wildcards. Throws, naming it,
/// for an input that cannot be opened. Link to ROOT::ROOTDataFrame.
inline ROOT::RDataFrame MakeDataFrame(const std::string& dataset, const std::vector<std::string>& urls,
                                      const ReadOptions& options = {}) {
  std::vector<std::string> names;
  for (const RoutedInput& input : RouteAll(urls, options)) names.push_back(input.name);
  return {dataset, names};
}

}  // namespace sheaf

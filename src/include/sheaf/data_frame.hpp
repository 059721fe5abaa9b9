#pragma once

#include <ROOT/RDataFrame.hxx>
#include <string>
#include <vector>

#include "sheaf/route.hpp"

namespace sheaf {

/// An ordinary RDataFrame on the RNTuples or TTrees at paths or any URLs. Link to ROOT::ROOTDataFrame.
inline ROOT::RDataFrame MakeDataFrame(const std::string& dataset, std::vector<std::string> urls,
                                      const ReadOptions& options = {}) {
  for (std::string& url : urls) url = Route(url, options);
  return {dataset, urls};
}

}  // namespace sheaf

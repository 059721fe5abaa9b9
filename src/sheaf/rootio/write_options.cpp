#include "sheaf/rootio/write_options.hpp"

#include <ROOT/RNTupleModel.hxx>
#include <algorithm>
#include <limits>

namespace sheaf::rootio {

ROOT::RNTupleWriteOptions ToRootOptions(const FillSettings& settings, const ROOT::RNTupleModel& model) {
  ROOT::RNTupleWriteOptions options;
  options.SetCompression(settings.compression);
  options.SetUseImplicitMT(ROOT::RNTupleWriteOptions::EImplicitMT::kOff);
  // Each setter checks its value against the others, so the ceiling is lifted first and set last.
  options.SetMaxUnzippedClusterSize(std::numeric_limits<std::size_t>::max());
  options.SetInitialUnzippedPageSize(std::min(options.GetInitialUnzippedPageSize(), settings.pageSize));
  options.SetMaxUnzippedPageSize(settings.pageSize);
  options.SetApproxZippedClusterSize(settings.clusterSize);
  options.SetMaxUnzippedClusterSize(settings.MostClusterBytes());

  const auto& top = model.GetConstFieldZero();
  const auto fields = static_cast<std::size_t>(std::distance(top.begin(), top.end()));
  options.SetPageBufferBudget(settings.MostOpenBytes(fields));
  return options;
}

}  // namespace sheaf::rootio

#pragma once

#include <ROOT/RNTupleWriteOptions.hxx>

#include "sheaf/rootio/model_schema.hpp"

namespace sheaf::rootio {

/// ROOT's options for writing `model` with these sizes.
ROOT::RNTupleWriteOptions ToRootOptions(const FillSettings& settings, const ROOT::RNTupleModel& model);

}  // namespace sheaf::rootio

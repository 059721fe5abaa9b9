#pragma once

#include <ROOT/RNTupleFillContext.hxx>
#include <ROOT/RNTupleParallelWriter.hxx>

#include "sheaf/rootio/series.hpp"

namespace sheaf::rootio {

// ROOT's own parallel writer, which the baselines run.
#if SHEAF_ROOT_640
using ParallelWriter = ROOT::RNTupleParallelWriter;
using FillContext = ROOT::RNTupleFillContext;
#else
using ParallelWriter = ROOT::Experimental::RNTupleParallelWriter;
using FillContext = ROOT::Experimental::RNTupleFillContext;
#endif

}  // namespace sheaf::rootio

#pragma once

#include <ROOT/RNTupleFillContext.hxx>
#include <ROOT/RNTupleParallelWriter.hxx>

namespace sheaf::rootio {
namespace lookup {

// The two classes have moved from the second namespace into the first.
using namespace ROOT;
using namespace ROOT::Experimental;
using ParallelWriter = RNTupleParallelWriter;
using FillContext = RNTupleFillContext;

}  // namespace lookup

// ROOT's own parallel writer, which the baselines run.
using ParallelWriter = lookup::ParallelWriter;
using FillContext = lookup::FillContext;

}  // namespace sheaf::rootio

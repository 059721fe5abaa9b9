#pragma once

#include <functional>

#include "workloads/common/write_job.hpp"
#include "workloads/skim/plan.hpp"

namespace sheaf::workloads {

// Both are collective, and leave `seconds` to the caller.

/// All writers into one output for each partition, which lists the events in input order.
WriteResult SkimTogether(const Team& team, const SkimPlan& plan, const WriteOptions& options);

/// Each partition is written by one thread, which then takes the next of its rank.
WriteResult SkimSeparately(const Team& team, const SkimPlan& plan, const WriteOptions& options);

}  // namespace sheaf::workloads

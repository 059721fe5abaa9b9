#pragma once

#include <map>
#include <string>
#include <vector>

#include "workloads/common/survey.hpp"
#include "workloads/copy/merge_plan.hpp"

namespace sheaf::workloads {

/// The inputs that are bad, each with the first reason that was found.
using Faults = std::map<std::size_t, std::string>;

/// Collective. As SurveyInputs, for the inputs without a fault. If the job skips bad inputs, one for which `look`
/// throws gets a fault and no answer.
Survey SurveySound(const Team& team, const CopyJob& job, Faults& faults,
                   const std::function<std::vector<Bytes>(std::size_t)>& look);
/// Runs `step`, and returns why it has failed, unless that was a signal.
std::optional<std::string> FaultOf(const std::function<void()>& step);

/// What the inputs hold, before any column is chosen.
struct InputOutlines {
  struct Held {
    std::size_t input = 0;
    std::uint64_t entries = 0;
    std::size_t outline = 0;
  };

  std::vector<std::vector<std::string>> listings;     ///< The datasets of each input.
  std::map<std::string, std::vector<Held>> datasets;  ///< Those that the job wants.
  std::map<std::size_t, Outline> outlines;            ///< The distinct ones, without their entries.
};

/// Collective. Also fills in the plan's inputs.
InputOutlines OutlineInputs(const Team& team, const CopyJob& job, ColumnRules& rules, MergePlan& plan, Faults& faults);

}  // namespace sheaf::workloads

#pragma once

#include "sheaf/base/bytes.hpp"

namespace sheaf {

/// What a plane is expected to take, in bytes, from samples.
struct PlaneSurvey {
  double entropyCoded = 0;
  double searched = 0;
  bool hasFarRepeats = false;  ///< Long ones, which the estimates do not see.
};

PlaneSurvey Survey(ByteView plane);

}  // namespace sheaf

#pragma once

#include "sheaf/base/bytes.hpp"

namespace sheaf {

/// What a plane is expected to take, in bytes, from one pass over its start.
struct PlaneSurvey {
  double entropyCoded = 0;
  double searched = 0;
};

PlaneSurvey Survey(ByteView plane);

}  // namespace sheaf

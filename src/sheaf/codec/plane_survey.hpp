#pragma once

#include "sheaf/base/bytes.hpp"

namespace sheaf {

/// What a plane is expected to take, in bytes, from samples.
struct PlaneSurvey {
  double entropyCoded = 0;
  double searched = 0;
  bool hasFarRepeats = false;  ///< Long ones, which the estimates do not see.
};

inline bool IsConstant(ByteView bytes) { return bytes.substr(1) == bytes.substr(0, bytes.size() - 1); }

PlaneSurvey Survey(ByteView plane);

}  // namespace sheaf

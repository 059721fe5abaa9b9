#pragma once

#include <vector>

#include "workloads/common/kinematics.hpp"

namespace sheaf::workloads {

/// The squared distance of two directions.
inline double Distance2(double eta, double phi, double otherEta, double otherPhi) {
  const double apart = std::abs(phi - otherPhi);
  const double across = std::min(apart, std::abs((2 * std::numbers::pi) - apart));
  return ((eta - otherEta) * (eta - otherEta)) + (across * across);
}

/// The anti-kt algorithm, with distances in pseudorapidity. Returns all jets, the hardest first.
std::vector<Momentum> ClusterJets(const std::vector<Momentum>& inputs, double radius);

}  // namespace sheaf::workloads

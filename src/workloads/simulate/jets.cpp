#include "workloads/simulate/jets.hpp"

#include <functional>

namespace sheaf::workloads {
namespace {

struct Cluster {
  explicit Cluster(const Momentum& sum)
      : momentum(sum), eta(sum.Eta()), phi(sum.Phi()), softness(1 / (sum.Pt() * sum.Pt())) {}

  Momentum momentum;
  double eta;
  double phi;
  double softness;
  /// The nearest cluster within the radius, or this one.
  Cluster* neighbour = nullptr;
  double distance2 = 0;

  void Consider(Cluster* other) {
    const double candidate = Distance2(eta, phi, other->eta, other->phi);
    if (other == this || candidate >= distance2) return;
    neighbour = other;
    distance2 = candidate;
  }
  double Measure() const { return distance2 * std::min(softness, neighbour->softness); }
};

}  // namespace

std::vector<Momentum> ClusterJets(const std::vector<Momentum>& inputs, double radius) {
  std::vector<Cluster> clusters(inputs.begin(), inputs.end());
  std::vector<Cluster*> open;
  for (Cluster& cluster : clusters) open.push_back(&cluster);
  const auto findNeighbour = [&](Cluster* cluster) {
    cluster->neighbour = cluster;
    cluster->distance2 = radius * radius;
    for (Cluster* other : open) cluster->Consider(other);
  };
  std::ranges::for_each(open, findNeighbour);

  // The pair with the least measure is always a cluster and its nearest neighbour, so only those are kept up to date.
  std::vector<Momentum> jets;
  while (!open.empty()) {
    Cluster* first = std::ranges::min(open, std::less(), &Cluster::Measure);
    const Cluster* second = first->neighbour;
    std::erase(open, second);
    if (first == second) {
      jets.push_back(first->momentum);
    } else {
      *first = Cluster(first->momentum + second->momentum);
    }
    for (Cluster* cluster : open) {
      if (cluster == first || cluster->neighbour == first || cluster->neighbour == second) {
        findNeighbour(cluster);
      } else if (first != second) {
        cluster->Consider(first);
      }
    }
  }
  std::ranges::sort(jets, std::greater(), &Momentum::Pt);
  return jets;
}

}  // namespace sheaf::workloads

// From the toy detector's counts to tracks, towers, jets and leptons.
#include <numeric>

#include "sheaf/base/error.hpp"
#include "workloads/simulate/detector.hpp"
#include "workloads/simulate/event.hpp"
#include "workloads/simulate/jets.hpp"

namespace sheaf::workloads {
namespace {

using namespace detector;

constexpr double kCone = 0.4;
constexpr double kTowerThreshold = 0.3;
constexpr double kImpactResolution = 0.012;
constexpr double kLargestImpact = 2;

using PerLayer = std::array<double, kLayerRadii.size()>;

double Dot(const PerLayer& left, const PerLayer& right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

/// The weights of the layers that give the least-squares coefficient of `term`, in a fit that also has `others`.
PerLayer FitWeights(const PerLayer& term, std::vector<PerLayer> others) {
  others.push_back(term);
  for (std::size_t i = 1; i < others.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double overlap = Dot(others[i], others[j]) / Dot(others[j], others[j]);
      for (std::size_t layer = 0; layer < term.size(); ++layer) others[i][layer] -= overlap * others[j][layer];
    }
  }
  PerLayer weights = others.back();
  const double norm = Dot(weights, weights);
  for (double& weight : weights) weight /= norm;
  return weights;
}

struct TrackFit {
  PerLayer phi, curvature, impact, slope;

  TrackFit() : phi(), curvature(), impact(), slope() {
    PerLayer one{};
    PerLayer inverse{};
    one.fill(1);
    std::ranges::transform(kLayerRadii, inverse.begin(), [](double radius) { return 1 / radius; });
    phi = FitWeights(one, {kLayerRadii, inverse});
    curvature = FitWeights(kLayerRadii, {one, inverse});
    impact = FitWeights(inverse, {one, kLayerRadii});
    slope = FitWeights(kLayerRadii, {one});
  }
};

void FitTracks(const SimulatedEvent::Signals& signals, SimulatedEvent::Tracks& tracks) {
  static const TrackFit kFit;
  tracks = {};
  for (std::size_t first = 0; first < signals.hitPhi.size(); first += kLayerRadii.size()) {
    PerLayer angles{};
    PerLayer z{};
    for (std::size_t layer = 0; layer < angles.size(); ++layer) {
      // From the first hit, so that no track wraps around.
      angles[layer] = static_cast<std::int16_t>(signals.hitPhi[first + layer] - signals.hitPhi[first]) * kPhiPitch;
      z[layer] = signals.hitZ[first + layer] * kZPitch;
    }
    const double curvature = Dot(kFit.curvature, angles);
    const double phi = std::remainder(Dot(kFit.phi, angles) + (signals.hitPhi[first] * kPhiPitch), kTurn);
    tracks.pt.push_back(static_cast<float>(kBend / std::max(std::abs(curvature), kBend / 6500)));
    tracks.eta.push_back(static_cast<float>(std::asinh(Dot(kFit.slope, z))));
    tracks.phi.push_back(static_cast<float>(phi));
    tracks.impact.push_back(static_cast<float>(Dot(kFit.impact, angles)));
    tracks.charge.push_back(curvature > 0 ? 1 : -1);
  }
}

double MeasuredEt(const SimulatedEvent::Signals& signals, std::size_t tower, std::size_t depth) {
  const std::size_t first = ((tower * kDepths) + depth) * kPulse.size();
  int counts = 0;
  for (std::size_t time = 1; time < kPulse.size(); ++time) counts += signals.samples[first + time] - kPedestal;
  return counts * kEtPerCount;
}

std::vector<Momentum> FindTowers(const SimulatedEvent::Signals& signals, SimulatedEvent::Towers& towers) {
  towers = {};
  std::vector<Momentum> momenta;
  for (std::size_t tower = 0; tower < kTowers; ++tower) {
    const double em = MeasuredEt(signals, tower, 0);
    const double hadron = MeasuredEt(signals, tower, 1);
    if (em + hadron < kTowerThreshold) continue;
    towers.eta.push_back(static_cast<float>(TowerEta(tower)));
    towers.phi.push_back(static_cast<float>(TowerPhi(tower)));
    towers.emEt.push_back(static_cast<float>(em));
    towers.hadronEt.push_back(static_cast<float>(hadron));
    momenta.push_back(Momentum::FromCollider(em + hadron, TowerEta(tower), TowerPhi(tower), 0));
  }
  return momenta;
}

/// Adds up `value` of each track or tower within the cone around a direction.
template <typename Objects, typename Value>
double SumInCone(const Objects& objects, double eta, double phi, const Value& value) {
  double sum = 0;
  for (std::size_t i = 0; i < objects.eta.size(); ++i) {
    if (Distance2(eta, phi, objects.eta[i], objects.phi[i]) < kCone * kCone) sum += value(i);
  }
  return sum;
}

void FindJets(SimulatedEvent& event, const std::vector<Momentum>& towers) {
  SimulatedEvent::Jets& jets = event.jets;
  jets = {};
  for (const Momentum& jet : ClusterJets(towers, kCone)) {
    if (jet.Pt() < 5) break;
    const double displaced = SumInCone(event.tracks, jet.Eta(), jet.Phi(), [&](std::size_t i) {
      const double impact = std::abs(event.tracks.impact[i]);
      return impact > 5 * kImpactResolution && impact < kLargestImpact ? 1 : 0;
    });
    const double hadronEt =
        SumInCone(event.towers, jet.Eta(), jet.Phi(), [&](std::size_t i) { return event.towers.hadronEt[i]; });
    jets.pt.push_back(static_cast<float>(jet.Pt()));
    jets.eta.push_back(static_cast<float>(jet.Eta()));
    jets.phi.push_back(static_cast<float>(jet.Phi()));
    jets.mass.push_back(static_cast<float>(jet.Mass()));
    jets.tag.push_back(static_cast<float>(displaced / (displaced + 1.5)));
    jets.id.push_back(hadronEt > 0.1 * jet.Pt() ? 6 : 2);
  }
}

void FindLeptons(SimulatedEvent& event) {
  const SimulatedEvent::Tracks& tracks = event.tracks;
  const SimulatedEvent::Signals& signals = event.signals;
  event.electrons = event.muons = {};
  event.electronId.clear();
  event.muonId.clear();
  for (std::size_t i = 0; i < tracks.pt.size(); ++i) {
    const float pt = tracks.pt[i];
    if (pt < 10) continue;
    bool isMuon = false;
    for (std::size_t stub = 0; stub < signals.stubEta.size(); ++stub) {
      isMuon |= Distance2(tracks.eta[i], tracks.phi[i], signals.stubEta[stub], signals.stubPhi[stub]) < 0.01 * 0.01;
    }
    const std::size_t tower = TowerAt(tracks.eta[i], tracks.phi[i]);
    const double em = MeasuredEt(signals, tower, 0);
    if (!isMuon && (std::abs((em / pt) - 1) > 0.3 || MeasuredEt(signals, tower, 1) > 0.1 * em)) continue;

    const double isolation =
        SumInCone(tracks, tracks.eta[i], tracks.phi[i], [&](std::size_t j) { return j == i ? 0 : tracks.pt[j]; }) / pt;
    SimulatedEvent::Leptons& leptons = isMuon ? event.muons : event.electrons;
    leptons.pt.push_back(pt);
    leptons.eta.push_back(tracks.eta[i]);
    leptons.phi.push_back(tracks.phi[i]);
    leptons.significance.push_back(static_cast<float>(std::abs(tracks.impact[i]) / kImpactResolution));
    leptons.isolation.push_back(static_cast<float>(isolation));
    if (isMuon) {
      event.muonId.push_back(std::abs(tracks.impact[i]) < kLargestImpact);
    } else {
      event.electronId.push_back(isolation < 0.15 ? 4 : 1);
    }
  }
}

}  // namespace

void Reconstruct(SimulatedEvent& event) {
  const SimulatedEvent::Signals& signals = event.signals;
  if (signals.samples.size() != kSamples || signals.hitPhi.size() % kLayerRadii.size() != 0 ||
      signals.hitZ.size() != signals.hitPhi.size() || signals.stubEta.size() != signals.stubPhi.size()) {
    throw Error("its signals do not fit the detector");
  }
  FitTracks(signals, event.tracks);
  const std::vector<Momentum> towers = FindTowers(signals, event.towers);
  FindJets(event, towers);
  FindLeptons(event);

  Momentum missing;
  for (const Momentum& tower : towers) missing = missing - tower;
  for (std::size_t i = 0; i < event.muons.pt.size(); ++i) {
    missing = missing - Momentum::FromCollider(event.muons.pt[i], 0, event.muons.phi[i], 0);
  }
  event.missingPt = static_cast<float>(missing.Pt());
  event.missingPhi = static_cast<float>(missing.Phi());
}

}  // namespace sheaf::workloads

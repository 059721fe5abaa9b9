// From particles to the smeared and noisy counts that the toy detector reads out.
#include <bit>

#include "sheaf/base/error.hpp"
#include "workloads/common/random.hpp"
#include "workloads/simulate/detector.hpp"
#include "workloads/simulate/event.hpp"

namespace sheaf::workloads {
namespace {

using namespace detector;

std::uint16_t Saturate(double counts) { return static_cast<std::uint16_t>(std::clamp(counts + 0.5, 0.0, 65535.0)); }

void AddHits(SimulatedEvent& event, std::size_t i, Random& random) {
  const SimulatedEvent::Particles& particles = event.particles;
  const double phi = particles.phi[i];
  const double impact = (particles.y[i] * std::cos(phi)) - (particles.x[i] * std::sin(phi));
  const double curvature = kBend * particles.charge[i] / particles.pt[i];
  const double slope = std::sinh(particles.eta[i]);
  for (const double radius : kLayerRadii) {
    const double angle = random.Gauss(phi + (curvature * radius) + (impact / radius), 1.5 * kPhiPitch);
    event.signals.hitPhi.push_back(static_cast<std::uint16_t>(std::llround(angle / kPhiPitch)));  // Wraps at a turn.
    event.signals.hitZ.push_back(Saturate(random.Gauss((particles.z[i] + (slope * radius) + kZOffset) / kZPitch, 1)));
  }
}

void Deposit(std::vector<double>& deposits, const SimulatedEvent::Particles& particles, std::size_t i, Random& random) {
  const int kind = std::abs(particles.pdgId[i]);
  const bool isElectromagnetic = kind == 11 || kind == 22;
  const double energy = particles.pt[i] * std::cosh(particles.eta[i]);
  const double resolution = std::hypot((isElectromagnetic ? 0.03 : 0.8) / std::sqrt(energy), 0.02);
  const double et = particles.pt[i] * std::max(0.0, random.Gauss(1, resolution));
  const double emShare = isElectromagnetic ? 1 : random.Uniform(0, 0.5);
  const std::size_t tower = TowerAt(particles.eta[i], particles.phi[i]);
  deposits[kDepths * tower] += et * emShare;
  deposits[(kDepths * tower) + 1] += et * (1 - emShare);
}

void Sample(const std::vector<double>& deposits, std::vector<std::uint16_t>& samples, Random& random) {
  samples.resize(kSamples);
  auto sample = samples.begin();
  for (const double et : deposits) {
    std::uint64_t bits = random.Bits();
    for (const double share : kPulse) {
      const int noise = std::popcount(bits & 0xffU) - 4;
      bits >>= 8U;
      *sample++ = Saturate(kPedestal + noise + (share * et / kEtPerCount));
    }
  }
}

}  // namespace

void Digitise(SimulatedEvent& event, std::uint64_t seed) {
  const SimulatedEvent::Particles& particles = event.particles;
  const std::size_t count = particles.pt.size();
  for (const std::size_t size : {particles.pdgId.size(), particles.charge.size(), particles.eta.size(),
                                 particles.phi.size(), particles.x.size(), particles.y.size(), particles.z.size()}) {
    if (size != count) throw Error("the columns Particle_* differ in length");
  }
  Random random(seed, event.number);
  event.signals = {};
  std::vector<double> deposits(kTowers * kDepths);
  for (std::size_t i = 0; i < count; ++i) {
    const int kind = std::abs(particles.pdgId[i]);
    const double eta = particles.eta[i];
    const bool isSeen = std::abs(eta) < kCalorimeterEta && particles.pt[i] > 0 && std::isfinite(particles.phi[i]);
    if (kind == 12 || kind == 14 || kind == 16 || !isSeen) continue;
    const bool isCentral = std::abs(eta) < kTrackerEta;
    if (particles.charge[i] != 0 && particles.pt[i] > 1 && isCentral &&
        std::hypot(particles.x[i], particles.y[i]) < kLayerRadii.front()) {
      AddHits(event, i, random);
    }
    if (kind != 13) {
      Deposit(deposits, particles, i, random);
    } else if (isCentral && particles.pt[i] > 3) {
      event.signals.stubEta.push_back(static_cast<float>(random.Gauss(eta, 0.003)));
      event.signals.stubPhi.push_back(static_cast<float>(random.Gauss(particles.phi[i], 0.003)));
    }
  }
  Sample(deposits, event.signals.samples, random);
}

}  // namespace sheaf::workloads

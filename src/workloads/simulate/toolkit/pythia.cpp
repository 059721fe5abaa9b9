#include "workloads/simulate/toolkit/pythia.hpp"

#include <Pythia8/Pythia.h>

#include "sheaf/base/error.hpp"

namespace sheaf::workloads {
namespace {

class PythiaGenerator final : public Generator {
 public:
  explicit PythiaGenerator(std::uint64_t seed) : pythia_("", false) {
    bool isReady = true;
    for (const char* setting : {"Print:quiet = on", "Beams:eCM = 13000", "Top:gg2ttbar = on", "Top:qqbar2ttbar = on",
                                "6:m0 = 172.5", "Random:setSeed = on"}) {
      isReady = isReady && pythia_.readString(setting);
    }
    if (!isReady || !pythia_.readString("Random:seed = " + std::to_string(seed)) || !pythia_.init()) {
      throw Error("Pythia 8 does not start; PYTHIA8DATA must name the folder xmldoc of the same release");
    }
  }

  void Next(SimulatedEvent& event) override {
    constexpr int kMostTries = 100;  // Pythia gives up on an event now and then.
    for (int tries = 1; !pythia_.next(); ++tries) {
      if (tries == kMostTries) throw Error("Pythia 8 fails to generate an event");
    }
    event.weight = static_cast<float>(pythia_.info.weight());
    SimulatedEvent::Particles& particles = event.particles;
    particles = {};
    for (const Pythia8::Particle& particle : pythia_.event) {
      if (!particle.isFinal()) continue;
      particles.pdgId.push_back(particle.id());
      particles.charge.push_back(particle.chargeType() / 3);
      particles.pt.push_back(static_cast<float>(particle.pT()));
      particles.eta.push_back(static_cast<float>(particle.eta()));
      particles.phi.push_back(static_cast<float>(particle.phi()));
      particles.mass.push_back(static_cast<float>(particle.m()));
      particles.x.push_back(static_cast<float>(particle.xProd()));
      particles.y.push_back(static_cast<float>(particle.yProd()));
      particles.z.push_back(static_cast<float>(particle.zProd()));
    }
  }

  double CrossSection() const override { return pythia_.info.sigmaGen() * 1e9; }

 private:
  Pythia8::Pythia pythia_;
};

}  // namespace

std::unique_ptr<Generator> MakePythia(std::uint64_t seed) { return std::make_unique<PythiaGenerator>(seed); }

}  // namespace sheaf::workloads

#include "workloads/simulate/particle_feed.hpp"

#include <TInterpreter.h>

#include <mutex>

#include "sheaf/base/error.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/version.hpp"
#include "workloads/common/event_feed.hpp"
#include "workloads/simulate/toolkit.hpp"

// The compiler and ROOT's interpreter get the same text, so the class needs no dictionary of its own.
#define SHEAF_FOR_BOTH(...) \
  __VA_ARGS__               \
  constexpr const char* kParticleSource = #__VA_ARGS__;

SHEAF_FOR_BOTH(struct GeneratedParticle {
  struct Vertex {
    float x, y, z;
  };
  int pdgId, charge;
  float pt, eta, phi, mass;
  Vertex vertex;
};)

namespace sheaf::workloads {
namespace {

class ParticleFeed final : public EventFeed {
 public:
  ParticleFeed(std::uint64_t seed, std::uint64_t events, std::uint64_t pageSize) {
    const auto generator = Toolkit::Load().MakeGenerator(1 + (seed % Toolkit::kSeeds));
    SimulatedEvent event;
    for (std::uint64_t count = 0; pool_.size() < events && count * sizeof(float) <= std::max(pageSize, kMiB);) {
      generator->Next(event);
      const SimulatedEvent::Particles& all = event.particles;
      auto& particles = pool_.emplace_back();
      for (std::size_t i = 0; i < all.pt.size(); ++i, ++count) {
        particles.push_back({all.pdgId[i],
                             all.charge[i],
                             all.pt[i],
                             all.eta[i],
                             all.phi[i],
                             all.mass[i],
                             {all.x[i], all.y[i], all.z[i]}});
      }
    }
  }

  std::unique_ptr<ROOT::RNTupleModel> MakeModel() const override {
    static std::once_flag declared;
    std::call_once(declared, [] {
      Initialize();
      if (!gInterpreter->Declare(kParticleSource)) throw Error("ROOT's interpreter refuses the class of particles");
    });
    auto model = ROOT::RNTupleModel::CreateBare();
    model->MakeField<std::uint64_t>("eventId");
    model->AddField(ROOT::RFieldBase::Create("particles", "std::vector<GeneratedParticle>").Unwrap());
    return model;
  }

  std::function<void(std::uint64_t)> Bind(ROOT::REntry& entry) override {
    entry.BindRawPtr<void>("particles", &particles_);
    return [this, id = entry.GetPtr<std::uint64_t>("eventId")](std::uint64_t event) {
      *id = event;
      particles_ = pool_[event % pool_.size()];
    };
  }

 private:
  std::vector<std::vector<GeneratedParticle>> pool_;
  std::vector<GeneratedParticle> particles_;
};

}  // namespace

std::unique_ptr<EventFeed> MakeParticleFeed(std::uint64_t seed, std::uint64_t events, std::uint64_t pageSize) {
  return std::make_unique<ParticleFeed>(seed, events, pageSize);
}

}  // namespace sheaf::workloads

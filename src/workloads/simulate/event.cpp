#include "workloads/simulate/event.hpp"

#include "workloads/common/kinematics.hpp"

namespace sheaf::workloads {

BoundColumns SimulatedEvent::Columns(Step step) {
  BoundColumns columns{{"event", &number}, {"genWeight", &weight}};
  const auto add = [&](const BoundColumns& more) { columns.insert(columns.end(), more.begin(), more.end()); };
  if (step == Step::kGenerate) {
    add({{"Particle_pdgId", &particles.pdgId},
         {"Particle_charge", &particles.charge},
         {"Particle_pt", &particles.pt},
         {"Particle_eta", &particles.eta},
         {"Particle_phi", &particles.phi},
         {"Particle_mass", &particles.mass},
         {"Particle_x", &particles.x},
         {"Particle_y", &particles.y},
         {"Particle_z", &particles.z}});
  } else if (step == Step::kDigitise) {
    add({{"Hit_phi", &signals.hitPhi},
         {"Hit_z", &signals.hitZ},
         {"Calorimeter_samples", &signals.samples},
         {"MuonStub_eta", &signals.stubEta},
         {"MuonStub_phi", &signals.stubPhi}});
  } else {
    // With the names of NanoAOD, so that the skim and the ttbar analysis take them.
    add({{"Jet_pt", &jets.pt},
         {"Jet_eta", &jets.eta},
         {"Jet_phi", &jets.phi},
         {"Jet_mass", &jets.mass},
         {"Jet_btagCSVV2", &jets.tag},
         {"Jet_jetId", &jets.id},
         {"Electron_pt", &electrons.pt},
         {"Electron_eta", &electrons.eta},
         {"Electron_phi", &electrons.phi},
         {"Electron_sip3d", &electrons.significance},
         {"Electron_pfRelIso04_all", &electrons.isolation},
         {"Electron_cutBased", &electronId},
         {"Muon_pt", &muons.pt},
         {"Muon_eta", &muons.eta},
         {"Muon_phi", &muons.phi},
         {"Muon_sip3d", &muons.significance},
         {"Muon_pfRelIso04_all", &muons.isolation},
         {"Muon_tightId", &muonId},
         {"MET_pt", &missingPt},
         {"MET_phi", &missingPhi}});
  }
  if (step == Step::kReconstruct) {
    add({{"Track_pt", &tracks.pt},
         {"Track_eta", &tracks.eta},
         {"Track_phi", &tracks.phi},
         {"Track_dxy", &tracks.impact},
         {"Track_charge", &tracks.charge},
         {"Tower_eta", &towers.eta},
         {"Tower_phi", &towers.phi},
         {"Tower_emEt", &towers.emEt},
         {"Tower_hadronEt", &towers.hadronEt}});
  }
  return columns;
}

void Reduce(SimulatedEvent& event) {
  SimulatedEvent::Jets& jets = event.jets;
  const auto hard = std::ranges::count_if(jets.pt, [](float pt) { return pt > 15; });  // They come hardest first.
  jets.id.resize(hard);
  for (auto* values : {&jets.pt, &jets.eta, &jets.phi, &jets.mass, &jets.tag}) values->resize(hard);
  for (const BoundColumn& column : event.Columns(Step::kReduce)) {
    if (auto* const* values = std::get_if<std::vector<float>*>(&column.value)) {
      std::ranges::transform(**values, (*values)->begin(), Coarse);
    }
  }
}

}  // namespace sheaf::workloads

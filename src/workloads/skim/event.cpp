#include "workloads/skim/event.hpp"

#include <algorithm>

namespace sheaf::workloads {
namespace {

bool IsHard(float pt) { return pt > 20; }

/// Drops the soft objects from `pt` and from the other columns of its collection. False if their lengths differ.
template <typename... Columns>
bool KeepHard(std::vector<float>& pt, Columns&... others) {
  if (((others.size() != pt.size()) || ...)) return false;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < pt.size(); ++i) {
    if (!IsHard(pt[i])) continue;
    ((others[kept] = others[i]), ...);
    pt[kept++] = pt[i];
  }
  pt.resize(kept);
  (others.resize(kept), ...);
  return true;
}

}  // namespace

BoundColumns SkimEvent::Columns() {
  // Those that decide come first.
  return {{"Electron_pt", &electronPt_},
          {"Muon_pt", &muonPt_},
          {"Jet_pt", &jetPt_},
          {"Electron_cutBased", &electronId_},
          {"Electron_eta", &electronEta_},
          {"Electron_sip3d", &electronSip3d_},
          {"Jet_btagCSVV2", &jetTag_},
          {"Jet_eta", &jetEta_},
          {"Jet_jetId", &jetId_},
          {"Jet_mass", &jetMass_},
          {"Jet_phi", &jetPhi_},
          {"Muon_eta", &muonEta_},
          {"Muon_pfRelIso04_all", &muonIsolation_},
          {"Muon_sip3d", &muonSip3d_},
          {"Muon_tightId", &muonId_}};
}

bool SkimEvent::Select(ColumnReader& reader, std::uint64_t entry) {
  reader.Load(entry, 0, 2);
  if (std::ranges::none_of(electronPt_, IsHard) && std::ranges::none_of(muonPt_, IsHard)) return false;
  reader.Load(entry, 2, 3);
  if (std::ranges::count_if(jetPt_, IsHard) < 4) return false;
  reader.Load(entry, 3, 15);
  if (!KeepHard(electronPt_, electronId_, electronEta_, electronSip3d_) ||
      !KeepHard(jetPt_, jetTag_, jetEta_, jetId_, jetMass_, jetPhi_) ||
      !KeepHard(muonPt_, muonEta_, muonIsolation_, muonSip3d_, muonId_)) {
    reader.Fail("in entry " + std::to_string(entry) + ", the columns of one collection differ in length");
  }
  return true;
}

}  // namespace sheaf::workloads

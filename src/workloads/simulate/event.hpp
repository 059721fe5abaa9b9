#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "workloads/common/bound_columns.hpp"

namespace sheaf::workloads {

enum class Step : std::uint8_t { kGenerate, kDigitise, kReconstruct, kReduce };
constexpr std::array<std::string_view, 4> kStepNames{"generate", "digitise", "reconstruct", "reduce"};

/// One event with the products of all steps, in GeV and mm. Each step reads only what the one before has made.
struct SimulatedEvent {
  std::uint64_t number = 0;
  float weight = 1;

  struct Particles {
    std::vector<std::int32_t> pdgId, charge;
    std::vector<float> pt, eta, phi, mass;
    std::vector<float> x, y, z;  ///< Where it was produced.
  } particles;

  struct Signals {
    std::vector<std::uint16_t> hitPhi, hitZ;  ///< For each track, one in each layer.
    std::vector<std::uint16_t> samples;       ///< By tower, depth and time.
    std::vector<float> stubEta, stubPhi;      ///< In the muon chambers.
  } signals;

  struct Tracks {
    std::vector<float> pt, eta, phi, impact;
    std::vector<std::int32_t> charge;
  } tracks;
  struct Towers {
    std::vector<float> eta, phi, emEt, hadronEt;
  } towers;

  struct Jets {
    std::vector<float> pt, eta, phi, mass, tag;
    std::vector<std::int32_t> id;
  } jets;
  struct Leptons {
    std::vector<float> pt, eta, phi, significance, isolation;
  } electrons, muons;
  std::vector<std::int32_t> electronId;
  std::vector<bool> muonId;
  float missingPt = 0;
  float missingPhi = 0;

  /// What a file holds after `step`. They point into this object.
  BoundColumns Columns(Step step);
};

void Digitise(SimulatedEvent& event, std::uint64_t seed);
void Reconstruct(SimulatedEvent& event);
/// Drops soft jets, and the digits that an analysis does not need.
void Reduce(SimulatedEvent& event);

}  // namespace sheaf::workloads

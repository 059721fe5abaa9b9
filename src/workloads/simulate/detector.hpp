#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

/// A toy detector, in GeV and mm: what digitisation and reconstruction must agree on.
namespace sheaf::workloads::detector {

constexpr double kTurn = 2 * std::numbers::pi;

// The tracker. In the layer at radius r, a track is at the angle phi + kBend * charge / pt * r + impact / r.
constexpr std::array<double, 9> kLayerRadii{40, 70, 110, 250, 400, 550, 700, 850, 1000};
constexpr double kTrackerEta = 2.5;
constexpr double kBend = 0.3 * 3.8 / 2 / 1000;  // In 3.8 T.
constexpr double kPhiPitch = kTurn / 65536;
constexpr double kZPitch = 0.2;
constexpr double kZOffset = 32768 * kZPitch;

// The calorimeter. Each tower has an electromagnetic and a hadronic depth, and each of these is sampled in time.
constexpr std::size_t kEtaTowers = 108;
constexpr std::size_t kPhiTowers = 72;
constexpr std::size_t kTowers = kEtaTowers * kPhiTowers;
constexpr double kTowerSize = kTurn / kPhiTowers;
constexpr double kCalorimeterEta = kTowerSize * kEtaTowers / 2;
constexpr std::size_t kDepths = 2;
constexpr std::array<double, 4> kPulse{0, 0.5, 0.35, 0.15};
constexpr std::size_t kSamples = kTowers * kDepths * kPulse.size();
constexpr int kPedestal = 100;
constexpr double kEtPerCount = 0.02;

/// For a direction inside the calorimeter.
inline std::size_t TowerAt(double eta, double phi) {
  const auto index = [](double position, std::size_t count) {
    return static_cast<std::size_t>(std::clamp(position / kTowerSize, 0.0, static_cast<double>(count - 1)));
  };
  return (index(eta + kCalorimeterEta, kEtaTowers) * kPhiTowers) + index(phi + std::numbers::pi, kPhiTowers);
}

inline double TowerEta(std::size_t tower) {
  const std::size_t ring = tower / kPhiTowers;
  return ((static_cast<double>(ring) + 0.5) * kTowerSize) - kCalorimeterEta;
}

inline double TowerPhi(std::size_t tower) {
  return ((static_cast<double>(tower % kPhiTowers) + 0.5) * kTowerSize) - std::numbers::pi;
}

}  // namespace sheaf::workloads::detector

#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace sheaf::workloads {

/// SplitMix64. It costs nothing to seed, so each event has a stream of its own and does not depend on who draws it.
/// The distributions are written out because those of the standard library differ between its implementations.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) : state_(Mix(Mix(seed + kStep) + stream)) {}

  std::uint64_t Bits() { return Mix(state_ += kStep); }
  /// In (0, 1).
  double Uniform() { return (static_cast<double>(Bits() >> 12U) + 0.5) * 0x1p-52; }
  double Uniform(double low, double high) { return low + ((high - low) * Uniform()); }
  bool Chance(double probability) { return Uniform() < probability; }
  double Angle() { return Uniform(-std::numbers::pi, std::numbers::pi); }
  double Exponential(double mean) { return -mean * std::log(Uniform()); }
  double Gauss(double mean, double sigma) {
    const double radius = std::sqrt(Exponential(2));
    return mean + (sigma * radius * std::cos(Angle()));
  }
  /// Takes time in proportion to the mean, which must be below 700.
  std::uint32_t Poisson(double mean) {
    std::uint32_t count = 0;
    double product = Uniform() * std::exp(mean);
    for (; product > 1; ++count) product *= Uniform();
    return count;
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;

  static std::uint64_t Mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace sheaf::workloads

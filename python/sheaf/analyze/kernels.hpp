// The physics of the analyses, which ROOT's interpreter compiles in each process.
#include <ROOT/RVec.hxx>
#include <cmath>

namespace sheaf_analyze {

struct Momentum {
  double x, y, z, energy;

  Momentum operator+(const Momentum& other) const {
    return {x + other.x, y + other.y, z + other.z, energy + other.energy};
  }
  double Pt2() const { return x * x + y * y; }
  double Mass() const { return std::sqrt(std::fmax(0, energy * energy - x * x - y * y - z * z)); }
};

inline Momentum WithMass(double x, double y, double z, double mass) {
  return {x, y, z, std::sqrt(x * x + y * y + z * z + mass * mass)};
}

// B2HHH, in MeV.

inline bool IsKaon(int isMuon, double probK, double probPi) { return isMuon == 0 && probK > 0.5 && probPi < 0.5; }

inline Momentum Kaon(double x, double y, double z) { return WithMass(x, y, z, 493.677); }

// ttbar, in GeV. The versions of NanoAOD differ in the widths of their integers.

using Floats = ROOT::RVec<float>;
constexpr double kLeastPt = 25;

inline bool IsLepton(float pt, float eta, float sip3d) { return pt > kLeastPt && std::fabs(eta) < 2.1 && sip3d < 4; }

template <typename Integers>
int CountElectrons(const Floats& pt, const Floats& eta, const Floats& sip3d, const Integers& cutBased) {
  int count = 0;
  for (std::size_t i = 0; i < pt.size(); ++i) count += IsLepton(pt[i], eta.at(i), sip3d.at(i)) && cutBased.at(i) == 4;
  return count;
}

template <typename Flags>
int CountMuons(const Floats& pt, const Floats& eta, const Floats& sip3d, const Flags& tightId,
               const Floats& isolation) {
  int count = 0;
  for (std::size_t i = 0; i < pt.size(); ++i) {
    count += IsLepton(pt[i], eta.at(i), sip3d.at(i)) && tightId.at(i) && isolation.at(i) < 0.15;
  }
  return count;
}

/// The mass of the three jets, one or more of them tagged, whose sum has the highest pt. Negative for an event with
/// fewer than four jets or two tags.
template <typename Integers>
double TopMass(const Floats& pt, const Floats& eta, const Floats& phi, const Floats& mass, const Floats& tag,
               const Integers& id) {
  const auto isGood = [&](std::size_t i) { return pt[i] > kLeastPt && std::fabs(eta.at(i)) < 2.4 && id.at(i) == 6; };
  struct Jet {
    Momentum momentum;
    bool isTagged;
  };
  std::vector<Jet> jets;
  jets.reserve(pt.size());
  int tags = 0;
  for (std::size_t i = 0; i < pt.size(); ++i) {
    if (!isGood(i)) continue;
    const double across = pt[i], angle = phi.at(i), rapidity = eta[i];
    jets.push_back(
        {WithMass(across * std::cos(angle), across * std::sin(angle), across * std::sinh(rapidity), mass.at(i)),
         tag.at(i) > 0.5});
    tags += jets.back().isTagged;
  }
  if (jets.size() < 4 || tags < 2) return -1;

  Momentum best{0, 0, 0, 0};
  for (auto a = jets.begin(); a != jets.end(); ++a) {
    for (auto b = a + 1; b != jets.end(); ++b) {
      for (auto c = b + 1; c != jets.end(); ++c) {
        const Momentum sum = a->momentum + b->momentum + c->momentum;
        if ((a->isTagged || b->isTagged || c->isTagged) && sum.Pt2() > best.Pt2()) best = sum;
      }
    }
  }
  return best.Mass();
}

}  // namespace sheaf_analyze

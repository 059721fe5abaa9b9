// Top pairs in the layout of NanoAOD, in GeV. The columns that the skim and the analysis read come from decays. The
// others only give the file its width, and are named for their kind: Jet_real3, GenPart_int0, HLT_flag12.
#include <bit>

#include "sheaf/base/format.hpp"
#include "workloads/common/kinematics.hpp"
#include "workloads/generate/stand_in.hpp"

namespace sheaf::workloads {
namespace {

constexpr double kTopMass = 172.5;
constexpr double kWMass = 80.4;
constexpr double kBottomMass = 4.8;

struct Shape {
  const char* name;
  double meanSize;  ///< 0 for single values.
  int reals;
  int ints;
  int flags;
};

constexpr std::array kOtherColumns{Shape{"CorrT1METJet", 3, 5, 0, 0}, Shape{"FatJet", 0.3, 44, 8, 0},
                                   Shape{"GenJet", 7, 4, 2, 0},       Shape{"GenPart", 32, 4, 4, 0},
                                   Shape{"LHEPart", 8, 5, 3, 0},      Shape{"LHEPdfWeight", 60, 1, 0, 0},
                                   Shape{"Photon", 1, 12, 11, 6},     Shape{"SoftActivityJet", 6, 3, 0, 0},
                                   Shape{"SV", 1.5, 14, 2, 0},        Shape{"Tau", 0.7, 18, 12, 3},
                                   Shape{"MET", 0, 45, 0, 0},         Shape{"Generator", 0, 30, 30, 0},
                                   Shape{"Flag", 0, 0, 0, 20},        Shape{"HLT", 0, 0, 0, 440}};

class NanoAod final : public StandIn {
 public:
  NanoAod() {
    AddFiller(jets_, 21, 12, 0);
    AddFiller(electrons_, 27, 13, 9);
    AddFiller(muons_, 21, 19, 12);
    for (const Shape& shape : kOtherColumns) {
      const Collection collection = shape.meanSize > 0 ? AddCollection(shape.name) : Collection{.name = shape.name};
      AddFiller(collection, shape.reals, shape.ints, shape.flags).meanSize = shape.meanSize;
    }
  }

  const char* Dataset() const override { return "Events"; }

 protected:
  void Draw(std::uint64_t event, Random& random) override {
    *run_ = 1;
    *luminosityBlock_ = 1 + static_cast<std::uint32_t>(event / 1000);
    *event_ = event;
    DrawObjects(random);
    StoreJets(random);
    StoreLeptons(random);
    for (const Filler& filler : fillers_) filler.Draw(random);
  }

 private:
  struct Object {
    double pt;
    double eta;
    double phi;
    int kind;  ///< For a jet 5 (bottom) or 0; for a lepton 11 or 13, negative if it is not from a W.
  };

  struct Filler {
    std::uint32_t* size = nullptr;
    double meanSize = 0;  ///< If 0, `size` is set elsewhere.
    std::vector<float*> reals;
    std::vector<std::int32_t*> ints;
    std::vector<bool*> flags;

    void Draw(Random& random) const {
      if (meanSize > 0) *size = std::min(random.Poisson(meanSize), kMostItems);
      for (std::uint32_t item = 0; item < (size == nullptr ? 1 : *size); ++item) {
        for (std::size_t i = 0; i < reals.size(); ++i) {
          // One column in four often holds the mark for "not measured".
          const bool isMissing = i % 4 == 3 && random.Chance(0.6);
          reals[i][item] = isMissing ? -1 : Coarse(static_cast<double>(i + 1) * random.Uniform());
        }
        for (std::int32_t* values : ints) values[item] = std::countr_zero(random.Bits()) - 1;
        for (std::size_t i = 0; i < flags.size(); ++i) {
          flags[i][item] = std::countr_zero(random.Bits()) > static_cast<int>(i % 20);
        }
      }
    }
  };

  Filler& AddFiller(const Collection& collection, int reals, int ints, int flags) {
    Filler& filler = fillers_.emplace_back(Filler{.size = collection.size});
    const auto add = [&]<typename T>(std::vector<T*>& columns, const char* kind, int count) {
      for (int i = 0; i < count; ++i) {
        columns.push_back(Add<T>(Format("{}_{}{}", collection.name, kind, i), collection));
      }
    };
    add(filler.reals, "real", reals);
    add(filler.ints, "int", ints);
    add(filler.flags, "flag", flags);
    return filler;
  }

  void DrawObjects(Random& random) {
    jetObjects_.clear();
    leptonObjects_.clear();
    const auto addJet = [&](const Momentum& parton, int kind) {
      jetObjects_.push_back({parton.Pt() * random.Gauss(1, 0.1), parton.Eta(), parton.Phi(), kind});
    };
    const double mass = (2 * kTopMass) + 5 + random.Exponential(150);
    const double pt = random.Exponential(40);
    const double eta = random.Gauss(0, 1.8);
    const auto tops = Decay(Momentum::FromCollider(pt, eta, random.Angle(), mass), kTopMass, kTopMass, random);
    for (const Momentum& top : {tops.first, tops.second}) {
      const auto [bottom, boson] = Decay(top, kBottomMass, kWMass, random);
      const auto [first, second] = Decay(boson, 0, 0, random);
      addJet(bottom, 5);
      if (random.Chance(0.27)) {
        leptonObjects_.push_back({first.Pt(), first.Eta(), first.Phi(), random.Chance(0.5) ? 11 : 13});
        addJet(first, 0);  // As in NanoAOD, a lepton is listed among the jets too.
      } else {
        addJet(first, 0);
        addJet(second, 0);
      }
    }
    for (auto count = random.Poisson(2); count > 0; --count) {
      jetObjects_.push_back({15 + random.Exponential(18), random.Gauss(0, 2.2), random.Angle(), 0});
    }
    for (auto count = random.Poisson(0.7); count > 0; --count) {
      leptonObjects_.push_back(
          {5 + random.Exponential(8), random.Gauss(0, 1.4), random.Angle(), random.Chance(0.5) ? -11 : -13});
    }
    std::erase_if(jetObjects_, [](const Object& jet) { return jet.pt < 15 || std::abs(jet.eta) > 4.7; });
    std::erase_if(leptonObjects_, [](const Object& one) { return one.pt < 5 || std::abs(one.eta) > 2.5; });
    for (auto* objects : {&jetObjects_, &leptonObjects_}) {
      std::ranges::sort(*objects, std::greater(), &Object::pt);
      objects->resize(std::min<std::size_t>(objects->size(), kMostItems));
    }
  }

  void StoreJets(Random& random) {
    *jets_.size = 0;
    for (const Object& jet : jetObjects_) {
      const std::uint32_t i = (*jets_.size)++;
      jetPt_[i] = Coarse(jet.pt);
      jetEta_[i] = Coarse(jet.eta);
      jetPhi_[i] = Coarse(jet.phi);
      jetMass_[i] = Coarse(jet.pt * random.Uniform(0.08, 0.2));
      const double doubt = std::pow(random.Uniform(), jet.kind == 5 ? 4 : 6);
      jetTag_[i] = std::abs(jet.eta) > 2.5 ? -10 : Coarse(jet.kind == 5 ? 1 - doubt : 0.05 + (0.7 * doubt));
      jetId_[i] = random.Chance(0.93) ? 6 : 2;
    }
  }

  void StoreLeptons(Random& random) {
    *electrons_.size = 0;
    *muons_.size = 0;
    for (const Object& lepton : leptonObjects_) {
      const bool isPrompt = lepton.kind > 0;
      const bool isTight = random.Chance(isPrompt ? 0.85 : 0.1);
      const float sip3d = Coarse(random.Exponential(isPrompt ? 1 : 6));
      if (std::abs(lepton.kind) == 11) {
        const std::uint32_t i = (*electrons_.size)++;
        electronPt_[i] = static_cast<float>(lepton.pt);
        electronEta_[i] = Coarse(lepton.eta);
        electronSip3d_[i] = sip3d;
        electronId_[i] = isTight ? 4 : static_cast<std::int32_t>(random.Bits() % 4);
      } else {
        const std::uint32_t i = (*muons_.size)++;
        muonPt_[i] = static_cast<float>(lepton.pt);
        muonEta_[i] = Coarse(lepton.eta);
        muonSip3d_[i] = sip3d;
        muonIsolation_[i] = static_cast<float>(random.Exponential(isPrompt ? 0.04 : 0.8));
        muonId_[i] = isTight;
      }
    }
  }

  std::uint32_t* run_ = Add<std::uint32_t>("run");
  std::uint32_t* luminosityBlock_ = Add<std::uint32_t>("luminosityBlock");
  std::uint64_t* event_ = Add<std::uint64_t>("event");
  Collection electrons_ = AddCollection("Electron");
  std::int32_t* electronId_ = Add<std::int32_t>("Electron_cutBased", electrons_);
  float* electronEta_ = Add<float>("Electron_eta", electrons_);
  float* electronPt_ = Add<float>("Electron_pt", electrons_);
  float* electronSip3d_ = Add<float>("Electron_sip3d", electrons_);
  Collection jets_ = AddCollection("Jet");
  float* jetTag_ = Add<float>("Jet_btagCSVV2", jets_);
  float* jetEta_ = Add<float>("Jet_eta", jets_);
  std::int32_t* jetId_ = Add<std::int32_t>("Jet_jetId", jets_);
  float* jetMass_ = Add<float>("Jet_mass", jets_);
  float* jetPhi_ = Add<float>("Jet_phi", jets_);
  float* jetPt_ = Add<float>("Jet_pt", jets_);
  Collection muons_ = AddCollection("Muon");
  float* muonEta_ = Add<float>("Muon_eta", muons_);
  float* muonIsolation_ = Add<float>("Muon_pfRelIso04_all", muons_);
  float* muonPt_ = Add<float>("Muon_pt", muons_);
  float* muonSip3d_ = Add<float>("Muon_sip3d", muons_);
  bool* muonId_ = Add<bool>("Muon_tightId", muons_);
  std::vector<Filler> fillers_;
  std::vector<Object> jetObjects_;
  std::vector<Object> leptonObjects_;
};

}  // namespace

std::unique_ptr<StandIn> MakeNanoAod() { return std::make_unique<NanoAod>(); }

}  // namespace sheaf::workloads

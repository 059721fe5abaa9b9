#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "workloads/simulate/event.hpp"

namespace sheaf {
class File;
}

namespace sheaf::workloads {

/// Makes the particles of collisions. For one thread.
class Generator {
 public:
  virtual ~Generator() = default;
  virtual void Next(SimulatedEvent& event) = 0;
  /// In pb, as estimated from the events so far.
  virtual double CrossSection() const = 0;
};

/// What the simulation needs of Pythia and of ROOT's histograms. It is in a module, so that no other command has to
/// load those libraries.
class Toolkit {
 public:
  static constexpr std::uint64_t kSeeds = 900'000'000;

  /// Loads the module from the folder of libsheaf. It stays loaded.
  static const Toolkit& Load();
  virtual ~Toolkit() = default;

  /// Top pairs at 13 TeV, for a seed from 1 to kSeeds. Throws if the module was built without Pythia.
  virtual std::unique_ptr<Generator> MakeGenerator(std::uint64_t seed) const = 0;
  /// Stores a TH1D whose bins of this width start at 0. The last count is the overflow.
  virtual void AddHistogram(File& file, const std::string& name, const std::string& title, double width,
                            const std::vector<std::uint64_t>& counts) const = 0;
};

}  // namespace sheaf::workloads

/// The module's entry.
extern "C" const sheaf::workloads::Toolkit* SheafToolkit();

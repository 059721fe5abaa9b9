#include <TH1.h>

#include <numeric>

#include "sheaf/file.hpp"
#include "workloads/simulate/toolkit.hpp"
#include "workloads/simulate/toolkit/pythia.hpp"

namespace sheaf::workloads {
namespace {

class Module final : public Toolkit {
 public:
  std::unique_ptr<Generator> MakeGenerator([[maybe_unused]] std::uint64_t seed) const override {
#ifdef SHEAF_WITH_PYTHIA8
    return MakePythia(seed);
#else
    throw Error(
        "this sheaf was built without Pythia 8, so it cannot generate; build it with -DSHEAF_WITH_PYTHIA8=ON, or start "
        "from an --input");
#endif
  }

  void AddHistogram(File& file, const std::string& name, const std::string& title, double width,
                    const std::vector<std::uint64_t>& counts) const override {
    const int bins = static_cast<int>(counts.size()) - 1;
    TH1D histogram(name.c_str(), title.c_str(), bins, 0, bins * width);
    histogram.SetDirectory(nullptr);
    for (int bin = 0; bin <= bins; ++bin) histogram.SetBinContent(bin + 1, static_cast<double>(counts[bin]));
    histogram.SetEntries(static_cast<double>(std::reduce(counts.begin(), counts.end())));
    file.AddObject(name, histogram);
  }
};

}  // namespace
}  // namespace sheaf::workloads

const sheaf::workloads::Toolkit* SheafToolkit() {
  static const sheaf::workloads::Module kModule;
  return &kModule;
}

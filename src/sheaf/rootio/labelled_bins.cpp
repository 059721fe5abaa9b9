#include "sheaf/rootio/labelled_bins.hpp"

#include <TClass.h>
#include <TH1.h>
#include <THashList.h>
#include <TProfile.h>

#include <array>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <string>
#include <vector>

namespace sheaf::rootio {
namespace {

using Labels = std::vector<std::string>;
/// For x, y and z. An axis of numbers has nothing.
using AxisLabels = std::array<std::optional<Labels>, 3>;

template <typename Histogram>
auto AxesOf(Histogram& histogram) {
  return std::array{histogram.GetXaxis(), histogram.GetYaxis(), histogram.GetZaxis()};
}

/// Nothing unless each bin has a label of its own. An axis without a category yet has one bin and an empty list.
std::optional<Labels> LabelsOf(const TAxis& axis) {
  const THashList* list = axis.GetLabels();
  if (list == nullptr) return std::nullopt;
  if (list->IsEmpty() && axis.GetNbins() == 1) return Labels();
  if (list->GetSize() != axis.GetNbins()) return std::nullopt;
  Labels labels(list->GetSize());
  for (const TObject* label : *list) {
    if (label->GetUniqueID() - 1 >= labels.size()) return std::nullopt;
    labels[label->GetUniqueID() - 1] = label->GetName();
  }
  if (std::set(labels.begin(), labels.end()).size() != labels.size()) return std::nullopt;
  return labels;
}

/// Gives the axis these labels, which include its own. Returns the new number of each old bin, flow bins included.
std::vector<int> Relabel(TAxis& axis, const std::optional<Labels>& labels) {
  std::vector<int> moved(axis.GetNbins() + 2);
  std::iota(moved.begin(), moved.end(), 0);
  const std::optional<Labels> old = LabelsOf(axis);
  if (!labels || !old || old == labels) return moved;
  const auto count = static_cast<int>(labels->size());
  axis.GetLabels()->Delete();
  axis.Set(count, 0.0, count);
  std::map<std::string, int> bins;
  for (int bin = 1; bin <= count; ++bin) {
    axis.SetBinLabel(bin, (*labels)[bin - 1].c_str());
    bins[(*labels)[bin - 1]] = bin;
  }
  for (std::size_t i = 0; i < old->size(); ++i) moved[i + 1] = bins.at((*old)[i]);
  moved.back() = count + 1;
  return moved;
}

void CopyBin(const TH1& from, int bin, TH1& to, int place) {
  if (from.GetSumw2N() > 0) to.GetSumw2()->SetAt(from.GetSumw2()->At(bin), place);
  auto* profile = dynamic_cast<TProfile*>(&to);
  if (profile == nullptr) {
    to.AddBinContent(place, from.GetBinContent(bin));
    return;
  }
  const auto& source = dynamic_cast<const TProfile&>(from);
  profile->SetAt(source.At(bin), place);
  profile->SetBinEntries(place, source.GetBinEntries(bin));
  if (source.GetBinSumw2()->GetSize() > 0) profile->GetBinSumw2()->SetAt(source.GetBinSumw2()->At(bin), place);
}

std::unique_ptr<TH1> WithLabels(const TH1& old, const AxisLabels& labels) {
  std::unique_ptr<TH1> wider(dynamic_cast<TH1*>(old.Clone()));
  wider->SetDirectory(nullptr);
  std::array<std::vector<int>, 3> moved;
  for (std::size_t i = 0; i < moved.size(); ++i) moved.at(i) = Relabel(*AxesOf(*wider).at(i), labels.at(i));
  wider->SetBinsLength();
  if (old.GetSumw2N() > 0) wider->GetSumw2()->Set(wider->GetNcells());
  wider->Reset("ICES");
  for (int bin = 0; bin < old.GetNcells(); ++bin) {
    int x = 0;
    int y = 0;
    int z = 0;
    old.GetBinXYZ(bin, x, y, z);
    CopyBin(old, bin, *wider, wider->GetBin(moved[0][x], moved[1][y], moved[2][z]));
  }
  wider->ResetStats();
  wider->SetEntries(old.GetEntries());
  return wider;
}

bool AddByNumbers(TH1& sum, const TH1& term) {
  TList terms;
  terms.Add(const_cast<TH1*>(&term));
  return sum.Merge(&terms, "NOL") >= 0;
}

}  // namespace

std::optional<bool> AddByLabels(TObject& sum, const TObject& term) {
  auto* left = dynamic_cast<TH1*>(&sum);
  const auto* right = dynamic_cast<const TH1*>(&term);
  if (left == nullptr || right == nullptr) return std::nullopt;
  for (const char* other : {"TProfile2D", "TProfile3D", "TH2Poly"}) {
    if (left->InheritsFrom(other)) return std::nullopt;
  }

  AxisLabels all;
  bool areEqual = true;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const TAxis& ours = *AxesOf(*left).at(i);
    const TAxis& theirs = *AxesOf(*right).at(i);
    if (ours.GetLabels() == nullptr && theirs.GetLabels() == nullptr) continue;
    std::optional<Labels> labels = LabelsOf(ours);
    const std::optional<Labels> more = LabelsOf(theirs);
    if (!labels || !more) return std::nullopt;
    areEqual = areEqual && labels == more;
    std::set known(labels->begin(), labels->end());
    for (const std::string& label : *more) {
      if (known.insert(label).second) labels->push_back(label);
    }
    all.at(i) = std::move(labels);
  }
  if (all == AxisLabels()) return std::nullopt;
  if (areEqual) return AddByNumbers(*left, *right);
  const std::unique_ptr<TH1> total = WithLabels(*left, all);
  if (!AddByNumbers(*total, *WithLabels(*right, all))) return false;
  total->Copy(*left);
  left->SetDirectory(nullptr);
  return true;
}

}  // namespace sheaf::rootio

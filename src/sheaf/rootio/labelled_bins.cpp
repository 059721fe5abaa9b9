// The library is not linked to ROOT's histograms, which every rank would have to load. So only their virtual and inline
// functions may be called here, and no dynamic_cast.
#include "sheaf/rootio/labelled_bins.hpp"

#include <TClass.h>
#include <TH1.h>
#include <THashList.h>
#include <TInterpreter.h>
#include <TProfile.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sheaf/base/format.hpp"

namespace sheaf::rootio {
namespace {

using Labels = std::vector<std::string>;
/// For x, y and z. An axis of numbers has nothing.
using AxisLabels = std::array<std::optional<Labels>, 3>;

/// Null unless the object is of that class.
template <typename Class, typename Object>
Class* As(Object* object, const char* className) {
  return object->InheritsFrom(className) ? static_cast<Class*>(object) : nullptr;  // NOLINT(*-static-cast-downcast)
}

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

/// For each axis and each of its bins, flow bins included, the bin among other labels.
using Places = std::array<std::vector<int>, 3>;

/// `labels` include the histogram's own.
Places PlacesAmong(const TH1& histogram, const AxisLabels& labels) {
  Places places;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const TAxis& axis = *AxesOf(histogram).at(i);
    std::vector<int>& moved = places.at(i);
    moved.resize(axis.GetNbins() + 2);
    std::iota(moved.begin(), moved.end(), 0);
    const std::optional<Labels>& all = labels.at(i);
    const std::optional<Labels> own = LabelsOf(axis);
    if (!all || !own || own == all) continue;
    std::map<std::string_view, int> bins;
    for (const std::string& label : *all) bins.emplace(label, static_cast<int>(bins.size()) + 1);
    for (std::size_t bin = 0; bin < own->size(); ++bin) moved[bin + 1] = bins.at((*own)[bin]);
    moved.back() = static_cast<int>(all->size()) + 1;
  }
  return places;
}

int PlaceOf(const TH1& from, int bin, const TH1& to, const Places& places) {
  int x = 0;
  int y = 0;
  int z = 0;
  from.GetBinXYZ(bin, x, y, z);
  return to.GetBin(places[0][x], places[1][y], places[2][z]);
}

void Relabel(TAxis& axis, const std::optional<Labels>& labels) {
  if (!labels || LabelsOf(axis) == labels) return;
  const auto count = static_cast<int>(labels->size());
  axis.GetLabels()->Delete();
  axis.Set(count, 0.0, count);
  for (int bin = 1; bin <= count; ++bin) axis.SetBinLabel(bin, (*labels)[bin - 1].c_str());
}

void CopyBin(const TH1& from, int bin, TH1& to, int place) {
  if (from.GetSumw2N() > 0) to.GetSumw2()->SetAt(from.GetSumw2()->At(bin), place);
  auto* profile = As<TProfile>(&to, "TProfile");
  if (profile == nullptr) {
    to.AddBinContent(place, from.GetBinContent(bin));
    return;
  }
  const auto& source = *As<const TProfile>(&from, "TProfile");
  profile->SetAt(source.At(bin), place);
  profile->SetBinEntries(place, source.GetBinEntries(bin));
  if (source.GetBinSumw2()->GetSize() > 0) profile->GetBinSumw2()->SetAt(source.GetBinSumw2()->At(bin), place);
}

std::unique_ptr<TH1> WithLabels(const TH1& old, const AxisLabels& labels) {
  std::unique_ptr<TH1> wider(As<TH1>(old.Clone(), "TH1"));
  wider->SetDirectory(nullptr);
  for (std::size_t i = 0; i < labels.size(); ++i) Relabel(*AxesOf(*wider).at(i), labels.at(i));
  wider->SetBinsLength();
  if (old.GetSumw2N() > 0) wider->GetSumw2()->Set(wider->GetNcells());
  wider->Reset("ICES");
  const Places places = PlacesAmong(old, labels);
  for (int bin = 0; bin < old.GetNcells(); ++bin) CopyBin(old, bin, *wider, PlaceOf(old, bin, *wider, places));
  wider->ResetStats();
  wider->SetEntries(old.GetEntries());
  return wider;
}

/// For axes of numbers that differ, as hadd does it.
bool AddByNumbers(TH1& sum, const TH1& term) {
  TList terms;
  terms.Add(const_cast<TH1*>(&term));
  const std::string call =
      Format(R"(((TH1*){})->Merge((TList*){}, "NOL") >= 0)", static_cast<void*>(&sum), static_cast<void*>(&terms));
  return gInterpreter->Calc(call.c_str()) != 0;
}

bool AreEqual(const TAxis& left, const TAxis& right) {
  const auto edges = [](const TAxis& axis) {
    return std::span(axis.GetXbins()->GetArray(), axis.GetXbins()->GetSize());
  };
  return left.GetNbins() == right.GetNbins() && left.GetXmin() == right.GetXmin() &&
         left.GetXmax() == right.GetXmax() && std::ranges::equal(edges(left), edges(right));
}

/// For a sum that has all labels and the term's other axes. The time follows the term, which may be far smaller.
void AddInPlace(TH1& sum, const TH1& term, const AxisLabels& labels) {
  std::array<double, TH1::kNstat> totals{};
  std::array<double, TH1::kNstat> more{};
  sum.GetStats(totals.data());
  term.GetStats(more.data());
  std::ranges::transform(totals, more, totals.begin(), std::plus());
  const double entries = sum.GetEntries() + term.GetEntries();
  if (term.GetSumw2N() > 0 && sum.GetSumw2N() == 0) sum.Sumw2();
  const Places places = PlacesAmong(term, labels);
  for (int bin = 0; bin < term.GetNcells(); ++bin) {
    const int place = PlaceOf(term, bin, sum, places);
    const double content = term.GetBinContent(bin);
    sum.AddBinContent(place, content);
    if (sum.GetSumw2N() > 0) (*sum.GetSumw2())[place] += term.GetSumw2N() > 0 ? term.GetSumw2()->At(bin) : content;
  }
  sum.PutStats(totals.data());
  sum.SetEntries(entries);
}

}  // namespace

std::optional<bool> AddByLabels(TObject& sum, const TObject& term) {
  auto* left = As<TH1>(&sum, "TH1");
  const auto* right = As<const TH1>(&term, "TH1");
  if (left == nullptr || right == nullptr) return std::nullopt;
  for (const char* other : {"TProfile2D", "TProfile3D", "TH2Poly"}) {
    if (left->InheritsFrom(other)) return std::nullopt;
  }

  AxisLabels all;
  bool hasNewLabels = false;
  bool fitsInPlace = left->GetBuffer() == nullptr && right->GetBuffer() == nullptr;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const TAxis& ours = *AxesOf(*left).at(i);
    const TAxis& theirs = *AxesOf(*right).at(i);
    if (ours.GetLabels() == nullptr && theirs.GetLabels() == nullptr) {
      fitsInPlace = fitsInPlace && AreEqual(ours, theirs);
      continue;
    }
    std::optional<Labels> labels = LabelsOf(ours);
    const std::optional<Labels> more = LabelsOf(theirs);
    if (!labels || !more) return std::nullopt;
    const std::size_t count = labels->size();
    std::set known(labels->begin(), labels->end());
    for (const std::string& label : *more) {
      if (known.insert(label).second) labels->push_back(label);
    }
    hasNewLabels = hasNewLabels || labels->size() > count;
    all.at(i) = std::move(labels);
  }
  if (all == AxisLabels()) return std::nullopt;
  if (fitsInPlace) {
    if (hasNewLabels) WithLabels(*left, all)->Copy(*left);
    if (left->InheritsFrom("TProfile")) return left->Add(WithLabels(*right, all).get());
    AddInPlace(*left, *right, all);
  } else {
    const std::unique_ptr<TH1> total = WithLabels(*left, all);
    if (!AddByNumbers(*total, *WithLabels(*right, all))) return false;
    total->Copy(*left);
  }
  return true;
}

}  // namespace sheaf::rootio

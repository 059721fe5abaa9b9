#include "workloads/common/input_plan.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "workloads/common/survey.hpp"

namespace sheaf::workloads {
namespace {

/// The names of the datasets of one input.
using Listing = std::vector<std::string>;

[[noreturn]] void ThrowDifference(const InputRequest& request, const std::string& dataset,
                                  const std::array<std::size_t, 2>& inputs, const std::array<Listing, 2>& columns) {
  std::array<std::vector<std::string>, 2> only;
  std::ranges::set_difference(columns[0], columns[1], std::back_inserter(only[0]));
  std::ranges::set_difference(columns[1], columns[0], std::back_inserter(only[1]));
  throw Agreed<Error>(
      Format("the schemas of '{}' differ: only '{}' has {}; only '{}' has {}; choose common columns with --columns",
             dataset, Redact(request.paths[inputs[0]]), ListNames(only[0], 3), Redact(request.paths[inputs[1]]),
             ListNames(only[1], 3)));
}

Listing Sorted(Listing names) {
  std::ranges::sort(names);
  return names;
}

/// Gives each dataset a part for each input that has it. Returns the datasets of each input.
std::vector<std::vector<std::size_t>> AssignParts(InputPlan& plan, const InputRequest& request,
                                                  const std::vector<Listing>& listings) {
  std::map<std::string, std::size_t> indices;
  for (const std::string& name : ChooseDatasets(request, listings)) {
    indices[name] = plan.datasets.size();
    plan.datasets.emplace_back().name = name;
  }
  std::vector<std::vector<std::size_t>> held(listings.size());
  for (std::size_t input = 0; input < listings.size(); ++input) {
    for (const std::string& name : listings[input]) {
      const auto index = indices.find(name);
      if (index == indices.end()) continue;
      held[input].push_back(index->second);
      plan.datasets[index->second].parts.push_back({.input = input});
    }
    if (request.datasets.empty() && !request.wantsOneDataset) continue;
    for (const DatasetPlan& dataset : plan.datasets) {
      if (!dataset.parts.empty() && dataset.parts.back().input == input) continue;
      throw Error(Format("'{}' has no dataset '{}'; its datasets are {}", Redact(request.paths[input]), dataset.name,
                         ListNames(listings[input])));
    }
  }
  return held;
}

/// Collective. Fills in the entries and columns. It goes input by input, so that each is opened once.
void SurveyDatasets(const Group& group, InputPlan& plan, const InputRequest& request,
                    const std::vector<std::vector<std::size_t>>& held) {
  const Survey survey = SurveyInputs(group, 1, held.size(), [&](std::size_t input) {
    std::vector<Bytes> answer;
    for (const std::size_t index : held[input]) {
      const Source source = plan.inputs->Open(request.paths[input], plan.datasets[index].name, request.columns);
      answer.insert(answer.end(), {Encoder().U64(source.GetEntries()).Take(), EncodeLines(source.GetColumns())});
    }
    return answer;
  });

  std::vector<std::size_t> done(plan.datasets.size());
  std::vector<std::size_t> texts(plan.datasets.size());
  for (std::size_t input = 0; input < held.size(); ++input) {
    for (std::size_t i = 0; i < held[input].size(); ++i) {
      const std::size_t index = held[input][i];
      DatasetPlan& dataset = plan.datasets[index];
      dataset.parts[done[index]++].entries = Decoder(survey.At(input, 2 * i)).U64();
      const std::size_t first = dataset.parts.front().input;
      const std::size_t text = survey.answers[input][(2 * i) + 1];
      if (input == first) dataset.columns = DecodeLines(survey.texts[text]);
      if (std::exchange(texts[index], text) == text || input == first) continue;
      const std::array columns{Sorted(dataset.columns), Sorted(DecodeLines(survey.texts[text]))};
      if (columns[0] != columns[1]) ThrowDifference(request, dataset.name, {first, input}, columns);
    }
  }
}

}  // namespace

std::uint64_t DatasetPlan::Entries() const {
  return std::transform_reduce(parts.begin(), parts.end(), std::uint64_t{0}, std::plus(), std::mem_fn(&Part::entries));
}

std::vector<std::string> ChooseDatasets(const InputRequest& request, const std::vector<Listing>& listings) {
  std::vector<std::string> found;
  std::set<std::string> known;
  for (const Listing& listing : listings) {
    for (const std::string& name : listing) {
      if (known.insert(name).second) found.push_back(name);
    }
  }
  const std::string where = request.paths.size() == 1 ? Format("'{}'", Redact(request.paths.front())) : "the inputs";
  std::vector<std::string> chosen;
  for (const std::string& name : request.datasets) {
    if (!known.contains(name)) {
      throw Error(Format("there is no dataset '{}' in {}; the datasets are {}", name, where, ListNames(found)));
    }
    if (std::ranges::count(chosen, name) == 0) chosen.push_back(name);
  }
  if (!chosen.empty()) return chosen;
  if (found.empty() && request.wantsOneDataset) throw Error(Format("there is no RNTuple or TTree in {}", where));
  if (found.size() > 1 && request.wantsOneDataset) {
    throw UsageError(
        Format("there are several datasets in {}; choose one of {} with --dataset", where, ListNames(found)));
  }
  return found;
}

std::uint64_t InputPlan::Entries() const {
  return std::transform_reduce(datasets.begin(), datasets.end(), std::uint64_t{0}, std::plus(),
                               std::mem_fn(&DatasetPlan::Entries));
}

void InputPlan::VisitShare(Worker& worker, const Visit& visit) const {
  std::vector<Piece> pieces;
  for (std::size_t index = 0; index < datasets.size(); ++index) {
    const std::uint64_t total = datasets[index].Entries();
    std::uint64_t start = 0;
    for (const DatasetPlan::Part& part : datasets[index].parts) {
      const auto [first, last] = worker.ShareWithin(total, start, part.entries);
      start += part.entries;
      if (first == last) continue;
      pieces.push_back({.dataset = index, .input = part.input, .first = first, .last = last});
    }
  }
  std::ranges::stable_sort(pieces, {}, &Piece::input);
  for (const Piece& piece : pieces) {
    if (!worker.Advance(0)) return;
    const DatasetPlan& dataset = datasets[piece.dataset];
    Source source = inputs->Open(paths[piece.input], dataset.name, dataset.columns);
    visit(source, piece);
  }
}

InputPlan PlanInputs(const Group& group, const InputRequest& request) {
  InputPlan plan{.paths = request.paths, .inputs = TeamInputs(group, request.options, request.paths)};
  std::vector<Listing> listings;
  const Survey survey = SurveyInputs(group, 1, request.paths.size(), [&](std::size_t i) {
    return std::vector{EncodeLines(plan.inputs->ListContents(request.paths[i]).datasets),
                       plan.inputs->GetVersion(request.paths[i])};
  });
  for (std::size_t i = 0; i < plan.paths.size(); ++i) {
    listings.push_back(DecodeLines(survey.At(i, 0)));
    plan.versions.push_back(survey.At(i, 1));
  }
  group.Together([&] {
    for (std::size_t i = 0; i < plan.paths.size(); ++i) plan.inputs->RequireVersion(plan.paths[i], plan.versions[i]);
  });
  SurveyDatasets(group, plan, request, AssignParts(plan, request, listings));
  return plan;
}

}  // namespace sheaf::workloads

#include "workloads/common/input_plan.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf::workloads {
namespace {

/// Collective. Runs `survey` for each input on one of the ranks, and returns all results to all, in input order.
std::vector<Bytes> SurveyInputs(const Group& group, std::size_t inputs,
                                const std::function<Bytes(std::size_t)>& survey) {
  std::vector<std::string> mine;
  group.Together([&] {
    const auto start = [&](std::size_t rank) { return inputs * rank / group.Size(); };
    for (std::size_t i = start(group.Rank()); i < start(group.Rank() + 1); ++i) mine.push_back(survey(i));
  });
  Bytes all;
  group.Gather(EncodeLines(mine), [&](ByteView bytes) { all += bytes; });
  return DecodeLines(group.Broadcast(std::move(all)));
}

/// The names of the datasets of one input.
using Listing = std::vector<std::string>;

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

/// What must be equal between the inputs of a dataset. The order of columns need not be.
std::vector<std::string> Signature(const Source& source, const InputRequest& request) {
  std::vector<std::string> lines =
      request.compression ? source.DescribeSchema(*request.compression) : source.GetColumns();
  std::ranges::sort(lines);
  return lines;
}

[[noreturn]] void ThrowDifference(const TeamInputs& opened, const InputRequest& request, const std::string& dataset,
                                  std::size_t one, std::size_t other) {
  const auto signature = [&](std::size_t input) {
    return Signature(opened->Open(request.paths[input], dataset, request.columns), request);
  };
  const std::array signatures{signature(one), signature(other)};
  std::array<std::vector<std::string>, 2> only;
  std::ranges::set_difference(signatures[0], signatures[1], std::back_inserter(only[0]));
  std::ranges::set_difference(signatures[1], signatures[0], std::back_inserter(only[1]));
  throw Error(
      Format("the schemas of '{}' differ: only '{}' has {}; only '{}' has {}; choose common columns with --columns{}",
             dataset, Redact(request.paths[one]), ListNames(only[0], 3), Redact(request.paths[other]),
             ListNames(only[1], 3), request.compression ? ", or fill in zeros with --schemas union" : ""));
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
  const std::vector<Bytes> surveys = SurveyInputs(group, held.size(), [&](std::size_t input) {
    Encoder out;
    for (const std::size_t index : held[input]) {
      const DatasetPlan& dataset = plan.datasets[index];
      const Source source = plan.inputs->Open(request.paths[input], dataset.name, request.columns);
      out.U64(source.GetEntries()).U8(source.IsTree() ? 0 : 1).U64(Checksum(EncodeLines(Signature(source, request))));
      if (dataset.parts.front().input == input) out.Blob(EncodeLines(source.GetColumns()));
    }
    return out.Take();
  });

  std::vector<std::size_t> done(plan.datasets.size());
  std::vector<std::uint64_t> positions(plan.datasets.size());
  std::vector<std::uint64_t> signatures(plan.datasets.size());
  for (std::size_t input = 0; input < held.size(); ++input) {
    Decoder in(surveys[input]);
    for (const std::size_t index : held[input]) {
      DatasetPlan& dataset = plan.datasets[index];
      DatasetPlan::Part& part = dataset.parts[done[index]++];
      part.entries = in.U64();
      part.position = std::exchange(positions[index], positions[index] + part.entries);
      dataset.hasNTuples |= in.U8() != 0;
      const std::uint64_t signature = in.U64();
      const std::size_t first = dataset.parts.front().input;
      if (input == first) {
        signatures[index] = signature;
        dataset.columns = DecodeLines(in.Blob());
      } else if (signature != signatures[index] && request.takesOtherFields) {
        part.hasOtherFields = true;
        dataset.otherFields.emplace(signature, input);
      } else if (signature != signatures[index]) {
        group.OnRoot([&]() -> Bytes { ThrowDifference(plan.inputs, request, dataset.name, first, input); });
      }
    }
  }
}

}  // namespace

std::uint64_t DatasetPlan::Entries() const {
  return std::transform_reduce(parts.begin(), parts.end(), std::uint64_t{0}, std::plus(), std::mem_fn(&Part::entries));
}

void DatasetPlan::LeaveOut(const std::vector<Range>& covered) {
  for (const Part& whole : std::exchange(parts, {})) {
    for (const auto& [first, last] : Remaining({whole.position, whole.position + whole.entries}, covered)) {
      Part& part = parts.emplace_back(whole);
      part.entries = last - first;
      part.first += first - whole.position;
      part.position = first;
    }
  }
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
      pieces.push_back({.dataset = index,
                        .input = part.input,
                        .first = part.first + first,
                        .last = part.first + last,
                        .position = part.position + first,
                        .hasOtherFields = part.hasOtherFields});
    }
  }
  std::ranges::stable_sort(pieces, {}, &Piece::input);
  for (const Piece& piece : pieces) {
    if (!worker.Advance(0)) return;
    const DatasetPlan& dataset = datasets[piece.dataset];
    Source source = inputs->Open(paths[piece.input], dataset.name, piece.hasOtherFields ? columns : dataset.columns);
    visit(source, piece);
  }
}

InputPlan PlanInputs(const Group& group, const InputRequest& request) {
  InputPlan plan{
      .paths = request.paths, .columns = request.columns, .inputs = TeamInputs(group, request.options, request.paths)};
  std::vector<Listing> listings;
  const auto list = [&](std::size_t i) {
    Listing lines = plan.inputs->ListContents(request.paths[i]).datasets;
    lines.push_back(plan.inputs->GetVersion(request.paths[i]));
    return EncodeLines(lines);
  };
  for (const Bytes& lines : SurveyInputs(group, request.paths.size(), list)) {
    Listing& listing = listings.emplace_back(DecodeLines(lines));
    plan.versions.push_back(std::move(listing.back()));
    listing.pop_back();
  }
  group.Together([&] {
    for (std::size_t i = 0; i < plan.paths.size(); ++i) plan.inputs->RequireVersion(plan.paths[i], plan.versions[i]);
  });
  SurveyDatasets(group, plan, request, AssignParts(plan, request, listings));
  return plan;
}

}  // namespace sheaf::workloads

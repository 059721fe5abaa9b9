#include "workloads/common/input_plan.hpp"

#include <algorithm>
#include <numeric>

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

std::vector<std::string> ChooseDatasets(const InputRequest& request, const std::vector<Bytes>& listings) {
  std::vector<std::string> found;
  for (const Bytes& listing : listings) {
    for (const std::string& name : DecodeLines(listing)) {
      if (std::ranges::count(found, name) == 0) found.push_back(name);
    }
  }
  const std::string where = request.paths.size() == 1 ? Format("'{}'", Redact(request.paths.front())) : "the inputs";
  std::vector<std::string> chosen;
  for (const std::string& name : request.datasets) {
    if (std::ranges::count(found, name) == 0) {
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
  throw Error(Format(
      "the schemas of '{}' differ: only '{}' has {}; only '{}' has {}; choose common columns with --columns", dataset,
      Redact(request.paths[one]), ListNames(only[0], 3), Redact(request.paths[other]), ListNames(only[1], 3)));
}

DatasetPlan PlanDataset(const Group& group, const TeamInputs& opened, const InputRequest& request,
                        const std::string& name, const std::vector<std::size_t>& inputs) {
  const std::vector<Bytes> surveys = SurveyInputs(group, inputs.size(), [&](std::size_t i) {
    const Source source = opened->Open(request.paths[inputs[i]], name, request.columns);
    Encoder out;
    out.U64(source.GetEntries()).U8(source.IsTree() ? 0 : 1).U64(Checksum(EncodeLines(Signature(source, request))));
    return out.Blob(i == 0 ? EncodeLines(source.GetColumns()) : "").Take();
  });

  DatasetPlan plan;
  plan.name = name;
  std::uint64_t expected = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Decoder in(surveys[i]);
    plan.parts.push_back({.input = inputs[i], .entries = in.U64()});
    plan.hasNTuples |= in.U8() != 0;
    const std::uint64_t signature = in.U64();
    if (i == 0) {
      expected = signature;
      plan.columns = DecodeLines(in.Blob());
    } else if (signature != expected) {
      group.OnRoot([&]() -> Bytes { ThrowDifference(opened, request, name, inputs.front(), inputs[i]); });
    }
  }
  return plan;
}

}  // namespace

std::uint64_t DatasetPlan::Entries() const {
  return std::transform_reduce(parts.begin(), parts.end(), std::uint64_t{0}, std::plus(), std::mem_fn(&Part::entries));
}

std::uint64_t InputPlan::Entries() const {
  return std::transform_reduce(datasets.begin(), datasets.end(), std::uint64_t{0}, std::plus(),
                               std::mem_fn(&DatasetPlan::Entries));
}

void InputPlan::VisitShare(const DatasetPlan& dataset, Worker& worker, const Visit& visit) const {
  const std::uint64_t total = dataset.Entries();
  std::uint64_t start = 0;
  for (const DatasetPlan::Part& part : dataset.parts) {
    if (const auto [first, last] = worker.ShareWithin(total, start, part.entries); first < last) {
      if (!worker.Advance(0)) return;
      Source source = inputs->Open(paths[part.input], dataset.name, dataset.columns);
      if (source.GetEntries() != part.entries)
        throw Error(Format("'{}' changed while it was read", Redact(paths[part.input])));
      visit(source, part.input, first, last);
    }
    start += part.entries;
  }
}

InputPlan PlanInputs(const Group& group, const InputRequest& request) {
  const TeamInputs opened(group, request.options, request.paths);
  const std::vector<Bytes> listings = SurveyInputs(group, request.paths.size(), [&](std::size_t i) {
    return EncodeLines(opened->ListContents(request.paths[i]).datasets);
  });
  InputPlan plan{.paths = request.paths, .datasets = {}, .inputs = opened};
  for (const std::string& name : ChooseDatasets(request, listings)) {
    std::vector<std::size_t> inputs;
    for (std::size_t i = 0; i < listings.size(); ++i) {
      const std::vector<std::string> names = DecodeLines(listings[i]);
      if (std::ranges::count(names, name) > 0) {
        inputs.push_back(i);
      } else if (!request.datasets.empty() || request.wantsOneDataset) {
        throw Error(
            Format("'{}' has no dataset '{}'; its datasets are {}", Redact(request.paths[i]), name, ListNames(names)));
      }
    }
    plan.datasets.push_back(PlanDataset(group, opened, request, name, inputs));
  }
  return plan;
}

}  // namespace sheaf::workloads

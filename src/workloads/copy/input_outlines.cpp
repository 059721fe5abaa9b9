#include "workloads/copy/input_outlines.hpp"

#include <TFile.h>

#include <algorithm>
#include <bit>

#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf::workloads {
namespace {

/// The texts of an input's answer. A name, a count of entries and an outline follow for each dataset.
enum OutlineText : std::uint8_t {
  kVersionText,
  kBytesText,
  kObjectsText,
  kListingText,
  kDroppedText,
  kFirstDatasetText
};

Bytes EncodeOutline(const Outline& outline) {
  Encoder out;
  out.Blob(EncodeLines(outline.columns)).U64(std::bit_cast<std::uint64_t>(outline.weight)).U8(outline.hasIndex ? 1 : 0);
  return out.Blob(EncodeLines(outline.carriers)).Take();
}

Outline DecodeOutline(ByteView bytes) {
  Decoder in(bytes);
  return {.columns = DecodeLines(in.Blob()),
          .weight = std::bit_cast<double>(in.U64()),
          .hasIndex = in.U8() != 0,
          .carriers = DecodeLines(in.Blob())};
}

std::vector<Bytes> OutlineInput(const CopyJob& job, ColumnRules rules, const Inputs& inputs, const std::string& path) {
  Contents contents = inputs.ListContents(path);
  const std::vector<std::string>& chosen = job.inputs.datasets;
  for (const std::string& name : chosen) {
    const bool isEmpty = contents.datasets.empty() && contents.objects.empty();
    if (isEmpty || job.inputs.paths.size() == 1 || std::ranges::count(contents.datasets, name) > 0) continue;
    throw Error(
        Format("'{}' has no dataset '{}'; its datasets are {}", Redact(path), name, ListNames(contents.datasets)));
  }
  std::vector<Bytes> answer{inputs.GetVersion(path), Encoder().U64(contents.bytes).Take(), {}, {}, {}};
  if (!contents.objects.empty() || !contents.folders.empty()) answer[kObjectsText] = "some";
  std::vector<std::string> dropped;
  for (std::vector<std::string>* names : {&contents.datasets, &contents.objects}) {
    std::erase_if(*names,
                  [&](const std::string& name) { return rules.Drops(name) && (dropped.push_back(name), true); });
  }
  for (const auto& [folder, title] : contents.folders) {
    if (rules.Drops(folder + "/")) dropped.push_back(folder + "/");
  }
  answer[kListingText] = EncodeLines(contents.datasets);
  answer[kDroppedText] = EncodeLines(dropped);
  for (const std::string& name : contents.datasets) {
    if (!chosen.empty() && std::ranges::count(chosen, name) == 0) continue;
    const Outline outline = GetOutline(inputs, path, name);
    answer.insert(answer.end(), {name, Encoder().U64(outline.entries).Take(), EncodeOutline(outline)});
  }
  if (job.skipsBad && chosen.empty() && !contents.objects.empty()) inputs.OpenForObjects(path, contents.objects);
  return answer;
}

}  // namespace

std::optional<std::string> FaultOf(const std::function<void()>& step) {
  try {
    step();
    return std::nullopt;
  } catch (const Error& error) {
    ThrowIfStopped();
    return Describe(error);
  }
}

Survey SurveySound(const Team& team, const CopyJob& job, Faults& faults,
                   const std::function<std::vector<Bytes>(std::size_t)>& look) {
  Survey survey = SurveyInputs(team.group, team.threads, job.inputs.paths.size(), [&](std::size_t input) {
    std::vector<Bytes> answer;
    const auto step = [&] {
      ThrowIfStopped();
      if (!faults.contains(input)) answer = look(input);
    };
    const auto fault = job.skipsBad ? FaultOf(step) : (step(), std::nullopt);
    answer.push_back(fault.value_or(""));
    return answer;
  });
  for (std::size_t input = 0; input < survey.answers.size(); ++input) {
    if (const Bytes& fault = survey.texts[survey.answers[input].back()]; !fault.empty()) faults[input] = fault;
    survey.answers[input].pop_back();
  }
  return survey;
}

InputOutlines OutlineInputs(const Team& team, const CopyJob& job, ColumnRules& rules, MergePlan& plan, Faults& faults) {
  const std::vector<std::string>& paths = job.inputs.paths;
  const Survey survey = SurveySound(
      team, job, faults, [&](std::size_t input) { return OutlineInput(job, rules, *plan.opener, paths[input]); });
  InputOutlines found;
  team.group.Together([&] {
    for (std::size_t input = 0; input < paths.size(); ++input) {
      MergePlan::Input& planned = plan.inputs.emplace_back(paths[input]);
      std::vector<std::string>& listing = found.listings.emplace_back();
      if (faults.contains(input)) continue;
      planned.version = survey.At(input, kVersionText);
      planned.bytes = Decoder(survey.At(input, kBytesText)).U64();
      planned.hasObjects = !survey.At(input, kObjectsText).empty();
      plan.opener->RequireVersion(planned.path, planned.version);
      listing = DecodeLines(survey.At(input, kListingText));
      for (const std::string& name : DecodeLines(survey.At(input, kDroppedText))) rules.Drops(name);  // It has matched.
      for (std::size_t i = kFirstDatasetText; i < survey.answers[input].size(); i += 3) {
        const std::size_t text = survey.answers[input][i + 2];
        if (!found.outlines.contains(text)) found.outlines[text] = DecodeOutline(survey.texts[text]);
        found.datasets[survey.At(input, i)].push_back(
            {.input = input, .entries = Decoder(survey.At(input, i + 1)).U64(), .outline = text});
      }
    }
  });
  return found;
}

}  // namespace sheaf::workloads

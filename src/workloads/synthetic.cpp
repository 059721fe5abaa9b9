#include "workloads/synthetic.hpp"

#include <filesystem>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "workloads/synthetic_events.hpp"

namespace sheaf::workloads {
namespace {

std::string SeparatePath(const std::filesystem::path& output, std::uint64_t writer) {
  std::error_code ignored;
  if (!SchemeOf(output.string()).empty()) return Format("{}/{}", output.string(), writer);
  const auto status = std::filesystem::status(output, ignored);
  if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status)) return output;
  return std::filesystem::path(output).replace_extension(Format("{}{}", writer, output.extension().string()));
}

/// Collective. Counts add up, and phases take the longest.
Summary Combine(const Group& group, const std::vector<WriteResult>& parts) {
  Summary total = parts.front().summary;
  for (const auto member : {&Summary::entries, &Summary::clusters, &Summary::payloadBytes, &Summary::uncompressedBytes,
                            &Summary::paddingBytes, &Summary::fileBytes}) {
    std::uint64_t sum = 0;
    for (const WriteResult& part : parts) sum += part.summary.*member;
    total.*member = group.Sum(sum);
  }
  for (auto& [phase, seconds] : total.phases) {
    for (const WriteResult& part : parts) seconds = std::max(seconds, part.summary.phases.at(phase));
    seconds = group.Max(seconds);
  }
  return total;
}

}  // namespace

WriteResult WriteSynthetic(const Team& team, const SyntheticJob& job) {
  const auto events = DrawEvents(team, job.entriesPerWriter, job.options.pageSize);
  const auto fill = [&](File& file) {
    const Dataset dataset = file.AddDataset(SyntheticEvents::kDataset, SyntheticEvents::MakeModel());
    const auto work = [&](Worker& worker) {
      Writer writer = dataset.CreateWriter();
      events[worker.Thread()].FillInto(writer, worker);
    };
    team.Run(team.Workers() * job.entriesPerWriter, work, [&] { return file.GetFailure(); });
  };
  WriteResult result;
  const double seconds =
      TimeTogether(team.group, [&] { result = WriteFile(team.group, job.output, job.options, fill); });
  result.seconds = seconds;
  return result;
}

WriteResult WriteSyntheticSeparately(const Team& team, const SyntheticJob& job) {
  const auto events = DrawEvents(team, job.entriesPerWriter, job.options.pageSize);
  std::vector<WriteResult> parts(team.threads);
  const auto work = [&](Worker& worker) {
    parts[worker.Thread()] = WriteFile(Group(), SeparatePath(job.output, worker.Index()), job.options, [&](File& file) {
      Writer writer = file.AddDataset(SyntheticEvents::kDataset, SyntheticEvents::MakeModel()).CreateWriter();
      events[worker.Thread()].FillInto(writer, worker);
      if (worker.Done() < job.entriesPerWriter) throw Error("stopped, as the job has failed");
    });
  };
  const double seconds = TimeTogether(team.group, [&] { team.Run(team.Workers() * job.entriesPerWriter, work); });

  WriteResult result = parts.front();
  result.summary = Combine(team.group, parts);
  result.seconds = seconds;
  result.outputs.clear();
  for (std::uint64_t writer = 0; writer < team.Workers(); ++writer) {
    result.outputs.push_back(SeparatePath(job.output, writer));
  }
  return result;
}

}  // namespace sheaf::workloads

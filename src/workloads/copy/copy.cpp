#include "workloads/copy/copy.hpp"

#include "sheaf/base/url.hpp"
#include "sheaf/shared_file.hpp"
#include "sheaf/storage/descriptor.hpp"
#include "sheaf/storage/output_names.hpp"
#include "sheaf/write/tuned_settings.hpp"
#include "workloads/common/several_outputs.hpp"
#include "workloads/copy/carried_objects.hpp"
#include "workloads/copy/copy_datasets.hpp"
#include "workloads/copy/numbered_files.hpp"

namespace sheaf::workloads {
namespace {

void CheckCopyJob(const CopyJob& job) {
  if (job.keepsCommon && job.task) {
    throw UsageError(
        "a task cannot know which columns the others have, so --schemas common needs one job; name them with "
        "--columns");
  }
  if (job.maxSize && job.task) throw UsageError("tasks share one file, so --max-size cannot be used with --task");
  RequireDistinct(job.inputs.paths, {job.output}, job.inputs.options.trace);
}

/// What a later run must repeat to resume this one.
WriteOptions Resumable(const CopyJob& job, const MergePlan& plan) {
  WriteOptions options = job.options;
  const Bytes flags = Encoder().U8(job.keepsCommon ? 1 : 0).U64(job.maxSize.value_or(0)).Take();
  options.identity = EncodeLines({"copy", EncodeLines(job.inputs.datasets), EncodeLines(job.inputs.columns),
                                  EncodeLines(job.drops), EncodeLines(job.renames), flags});
  for (const MergePlan::Input& input : plan.inputs) {
    if (!input.isSkipped) options.inputs.emplace_back(Redact(input.path), input.version);
  }
  return options;
}

/// Collective. Padding would be much of a small file, and on one node only Direct I/O needs it.
bool GoesWithoutPadding(const Group& group, const CopyJob& job, double bytes) {
  constexpr double kSmallCopy = 64 * kMiB;
  const WriteOptions& options = job.options;
  if (options.alignment || options.directIo || !options.origins.tunedText.empty()) return false;
  if (!SchemeOf(job.output).empty() || group.Nodes() > 1 || bytes >= kSmallCopy) return false;
  const Warn later = [](const std::string& /*text*/) {};  // Opening the file warns.
  return group.OnRoot([&] { return FindFolderSettings(FolderOf(FollowLinks(job.output)), later).path; }).empty();
}

/// Collective.
WriteOptions OptionsFor(const Group& group, const CopyJob& job, const MergePlan& plan, const Window& window) {
  WriteOptions options = Resumable(job, plan);
  if (job.maxSize) options.identity += window.Encode();
  if (GoesWithoutPadding(group, job, window.Bytes(plan))) options.alignment = 1;
  return options;
}

File StartTask(const Group& group, const CopyJob& job) {
  const std::string id = group.OnRoot([&] { return SharedFile::Join(job.output, job.options).GetId(); });
  std::optional<SharedFile> shared;
  group.Together([&] { shared = SharedFile::Open(job.output, job.options, id); });
  return group.UsesMpi() ? shared.value().Task(group.Comm(), job.task.value()) : shared.value().Task(job.task.value());
}

}  // namespace

CopyResult Copy(const Team& team, const CopyJob& job) {
  const Group& group = team.group;
  group.Together([&] {
    CheckCopyJob(job);
    if (job.maxSize && group.IsRoot()) CheckNumberedFiles(job);
  });
  const MergePlan plan = PlanMerge(team, job);

  const auto write = [&](const std::string& path, const Window& window) {
    std::uint64_t resumed = 0;
    const auto fill = [&](File& file) {
      // First, so that what cannot be carried over fails the copy before any entry is read.
      group.Together([&] {
        if (!group.IsRoot()) return;
        const bool hasObjects = CarryObjects(job, plan, window, file);
        if (plan.datasets.empty() && !hasObjects && !job.task && !job.maxSize) {
          throw Error("there is nothing to copy: the inputs hold no objects");
        }
      });
      resumed = CopyDatasets(team, plan, window, file);
      if (!job.maxSize) group.Together([&] { plan.opener.Finish(); });
    };
    WriteResult result = job.task ? WriteInto(group, StartTask(group, job), path, fill)
                                  : WriteFile(group, path, OptionsFor(group, job, plan, window), fill);
    result.resumedEntries = resumed;
    return result;
  };
  const WriteResult written = TimeWrite(group, [&] {
    return job.maxSize ? WriteWithinLimit(group, job, Resumable(job, plan), plan, write)
                       : write(job.output, Window::Whole(plan));
  });
  if (job.maxSize) plan.opener.Finish();
  return {.written = written, .omissions = plan.omissions};
}

}  // namespace sheaf::workloads

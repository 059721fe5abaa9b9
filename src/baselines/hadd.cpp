#include "baselines/hadd.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>

#include "baselines/root_output.hpp"
#include "baselines/scratch.hpp"
#include "sheaf/base/clock.hpp"
#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/inputs.hpp"
#include "sheaf/storage/descriptor.hpp"
#include "sheaf/storage/output_names.hpp"
#include "sheaf/verify.hpp"
#include "workloads/common/several_outputs.hpp"

namespace sheaf::baselines {
namespace {

pid_t Start(std::vector<std::string> words, const std::string& log) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int code = posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) throw SystemError("cannot start ROOT's hadd from PATH", code);
  return child;
}

bool IsPlain(const workloads::CopyJob& job) {
  return job.inputs.columns.empty() && job.drops.empty() && job.renames.empty() && !job.keepsCommon && !job.skipsBad &&
         !job.maxSize && !job.task && !job.options.resume;
}

void RequireFitForHadd(const workloads::Team& team, const workloads::CopyJob& job) {
  if (team.Workers() > 1)
    throw UsageError("hadd runs as one process with one thread; give no more with --baseline hadd");
  RequireKnownToRoot(job.options, {"compression"}, "--baseline hadd");
  const auto isFile = [](const std::string& path) { return SchemeOf(path).empty() && !IsDevicePath(path); };
  if (!IsPlain(job) || !std::ranges::all_of(job.inputs.paths, isFile) || !isFile(job.output)) {
    throw UsageError("hadd merges whole local files into a file; give only these with --baseline hadd");
  }
  for (const std::string& path : job.inputs.paths) {
    const Contents contents = Inputs().ListContents(path);
    if (job.inputs.datasets.empty() || (contents.datasets == job.inputs.datasets && contents.objects.empty())) continue;
    throw UsageError(Format("hadd would merge all of '{}'; leave out --dataset with --baseline hadd", path));
  }
  workloads::RequireDistinct(job.inputs.paths, {job.output}, job.inputs.options.trace);
}

}  // namespace

bool RunHadd(const std::string& merged, const std::vector<std::string>& parts, std::uint32_t compression,
             const std::function<bool()>& mayGoOn) {
  const std::string log = merged + ".log";
  // ROOT would expand a "$" or "~" in the folder's own path.
  std::map<std::filesystem::path, Descriptor> folders;
  const auto plain = [&](const std::filesystem::path& path) {
    const Descriptor& folder =
        folders.try_emplace(FolderOf(path), FolderOf(path), O_RDONLY | O_DIRECTORY).first->second;
    return Format("/proc/{}/fd/{}/{}", getpid(), folder.Get(), path.filename().string());
  };
  std::vector<std::string> words{"hadd", Format("-f{}", compression), plain(merged)};
  for (const std::string& part : parts) words.push_back(plain(part));
  const pid_t child = Start(std::move(words), log);

  int status = 0;
  for (Backoff backoff; waitpid(child, &status, WNOHANG) == 0; backoff.Pause()) {
    if (!mayGoOn()) kill(child, SIGKILL);
  }
  if (!mayGoOn()) return false;
  if (status == 0) return true;
  std::string message = "it gave no reason";
  std::ifstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) message = line;
  }
  throw Error("hadd failed: " + message);
}

workloads::WriteResult MergeWithHadd(const workloads::Team& team, const workloads::CopyJob& job) {
  RequireFitForHadd(team, job);
  RootOutput output(job.output, job.options);
  workloads::WriteResult result{
      .summary = {}, .options = AsRootWrites(job.options), .layout = {}, .outputs = {job.output}};
  const Scratch scratch(job.output);
  const std::string merged = scratch.Path("merged.root");
  const Stopwatch watch;
  team.Run(0, [&](workloads::Worker& worker) {
    RunHadd(merged, job.inputs.paths, job.options.compression, [&] { return worker.Advance(0); });
  });
  output.Adopt(merged);
  result.layout = output.GetLayout();
  Summary& summary = result.summary;
  summary.fileBytes = output.Publish();
  result.untimedSeconds = output.CheckSeconds();
  result.seconds = watch.Seconds() - result.untimedSeconds;
  for (const Verification::DatasetReport& dataset : Verify(job.output).datasets) {
    summary.entries += dataset.entries;
    summary.clusters += dataset.clusters;
    summary.payloadBytes += dataset.payloadBytes;
  }
  return result;
}

std::uint64_t PeakRssOfChildren() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * kKiB;
}

}  // namespace sheaf::baselines

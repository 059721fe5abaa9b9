#include <filesystem>
#include <memory>

#include "cli/commands.hpp"
#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/read/environment.hpp"

namespace sheaf::cli {
namespace {

struct EnvArguments {
  Arguments::Reading reading;
  std::string folder;
};

/// One for each installation and set of ROOT settings, so that a job's never changes under it.
std::string DefaultFolder() {
  std::string caches = Variable("XDG_CACHE_HOME");
  if (caches.empty() && !Variable("HOME").empty()) caches = Variable("HOME") + "/.cache";
  if (caches.empty()) throw UsageError("HOME is not set; name a folder with --dir");
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  return Format("{}/sheaf/env-{:016x}", caches, Checksum(program + '\n' + RootSettingsFolder()));
}

std::string Quote(const std::string& text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return quoted + "'";
}

void Run(const EnvArguments& given, Job& job) {
  const ReadOptions options = given.reading.Resolve(job);
  job.GetGroup().Together([&] {
    if (!job.GetGroup().IsRoot()) return;
    for (const auto& [name, value] :
         PrepareEnvironment(options, given.folder.empty() ? DefaultFolder() : given.folder)) {
      job.Print(Format("export {}={}", name, Quote(value)));
    }
  });
}

}  // namespace

Action DeclareEnv(Arguments arguments) {
  const auto given = std::make_shared<EnvArguments>();
  arguments.Add(given->reading);
  arguments.Optional("--dir", "DIR", given->folder,
                     "For two small files that ROOT must see on every node (default: under ~/.cache/sheaf)");
  arguments.Examples("  eval \"$(sheaf env --cache $SCRATCH/cache)\"\n  ./my-analysis root://server//data/events.root");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

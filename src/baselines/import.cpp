#include "baselines/import.hpp"

#include <TFile.h>
#include <TROOT.h>
#include <TTree.h>
#include <fcntl.h>

#include "baselines/importer/module.hpp"
#include "baselines/root_output.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/inputs.hpp"
#include "sheaf/rootio/trees.hpp"
#include "sheaf/storage/descriptor.hpp"
#include "sheaf/verify.hpp"
#include "workloads/common/installation.hpp"
#include "workloads/common/several_outputs.hpp"

namespace sheaf::baselines {
namespace {

void RequireFitForImporter(const workloads::Team& team, const workloads::CopyJob& job) {
  if (team.group.Size() > 1) throw UsageError("ROOT's importer is for one process; use --threads, not several ranks");
  RequireKnownToRoot(job.options, {"compression", "cluster_size"}, "--baseline root");
  const bool isPlain = job.inputs.columns.empty() && job.drops.empty() && job.renames.empty() && !job.keepsCommon &&
                       !job.skipsBad && !job.maxSize && !job.task && !job.options.resume;
  if (!isPlain || job.inputs.paths.size() != 1 || !SchemeOf(job.inputs.paths.front()).empty()) {
    throw UsageError("ROOT's importer converts one whole tree of one local file; give only that with --baseline root");
  }
  workloads::RequireDistinct(job.inputs.paths, {job.output}, job.inputs.options.trace);
}

std::string ChooseTree(const workloads::InputRequest& request) {
  std::vector<std::string> names = Inputs().ListContents(request.paths.front()).datasets;
  if (!request.datasets.empty()) names = request.datasets;
  if (names.size() == 1) return names.front();
  throw UsageError(Format("ROOT's importer converts one tree; choose it with --dataset from {}", ListNames(names)));
}

}  // namespace

workloads::WriteResult ImportWithRoot(const workloads::Team& team, const workloads::CopyJob& job) {
  RequireFitForImporter(team, job);
  const std::string& path = job.inputs.paths.front();
  const std::string name = ChooseTree(job.inputs);
  const auto import = reinterpret_cast<decltype(&SheafImport)>(workloads::LoadEntry("importer", "SheafImport"));
  if (team.threads > 1) ROOT::EnableImplicitMT(team.threads);

  workloads::WriteResult result{
      .summary = {}, .options = AsRootWrites(job.options), .layout = {}, .outputs = {job.output}};
  Summary& summary = result.summary;
  bool isDevice = false;
  result.seconds = workloads::TimeTogether(team.group, [&] {
    const Descriptor input(path, O_RDONLY);  // ROOT would expand a "$" or "~" in the path.
    TFile file(input.ProcPath().c_str());
    rootio::MendTreesOf(file);
    auto* tree = file.Get<TTree>(name.c_str());
    if (tree == nullptr) throw Error(Format("ROOT finds no tree '{}' in '{}'", name, path));
    RootOutput output(job.output, job.options);
    isDevice = output.IsDevice();
    result.layout = output.GetLayout();
    const std::string target = output.PathToUpdate();
    const Long64_t before = TFile::GetFileBytesWritten();
    import(*tree, target.c_str(), job.options);
    summary.entries = tree->GetEntries();
    summary.uncompressedBytes = tree->GetTotBytes();
    summary.payloadBytes = TFile::GetFileBytesWritten() - before;  // All that is known of a device.
    summary.fileBytes = isDevice ? summary.payloadBytes : output.Publish();
    result.untimedSeconds = output.CheckSeconds();
  });
  result.seconds -= result.untimedSeconds;
  if (isDevice) return result;
  const Verification::DatasetReport written = Verify(job.output).datasets.at(0);
  summary.payloadBytes = written.payloadBytes;
  summary.clusters = written.clusters;
  return result;
}

}  // namespace sheaf::baselines

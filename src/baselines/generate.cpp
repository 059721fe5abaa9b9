#include "baselines/generate.hpp"

#include <TFile.h>
#include <TROOT.h>
#include <TTree.h>

#include <limits>

#include "baselines/root_output.hpp"
#include "sheaf/base/format.hpp"

namespace sheaf::baselines {
namespace {

using workloads::StandIn;

void AddBranch(TTree& tree, const StandIn::Column& column) {
  constexpr std::string_view kLeafTypes = "OIilFD";  // In the order of the variant.
  const std::string length = column.collection.size == nullptr ? "" : Format("[n{}]", column.collection.name);
  const std::string leaf = Format("{}{}/{}", column.name, length, kLeafTypes.at(column.values.index()));
  tree.Branch(column.name.c_str(), std::visit([](void* values) { return values; }, column.values), leaf.c_str());
}

Summary FillTree(TFile& file, const workloads::GenerateJob& job, workloads::Worker& worker) {
  const auto events = job.makeEvents();
  TTree tree(events->Dataset(), "A stand-in made by sheaf generate", 99, &file);
  tree.SetAutoFlush(-static_cast<Long64_t>(job.options.clusterSize));
  tree.SetAutoSave(0);
  for (const StandIn::Column& column : events->Columns()) AddBranch(tree, column);
  events->DrawRange(job.seed, 0, job.entries, worker, [&] {
    if (tree.Fill() >= 0) return;
    RequireWritten(file, job.output);
    throw Error("ROOT could not fill the tree");
  });
  file.Write();

  Summary summary;
  summary.entries = tree.GetEntries();
  summary.payloadBytes = tree.GetZipBytes();
  summary.uncompressedBytes = tree.GetTotBytes();
  for (auto clusters = tree.GetClusterIterator(0); clusters.Next() < tree.GetEntries();) ++summary.clusters;
  return summary;
}

}  // namespace

workloads::WriteResult GenerateTree(const workloads::Team& team, const workloads::GenerateJob& job) {
  RequireKnownToRoot(job.options, {"compression", "cluster_size"}, "--format ttree");
  TTree::SetMaxTreeSize(std::numeric_limits<Long64_t>::max());  // Beyond it, ROOT would go on in another file.
  if (team.threads > 1 && team.group.IsRoot()) ROOT::EnableImplicitMT(team.threads);
  workloads::Team oneEach = team;
  oneEach.threads = 1;

  workloads::WriteResult result{
      .summary = {}, .options = AsRootWrites(job.options), .layout = {}, .outputs = {job.output}};
  result.seconds = workloads::TimeTogether(team.group, [&] {
    std::optional<RootOutput> output;
    team.group.Together([&] {
      if (team.group.IsRoot()) result.layout = output.emplace(job.output, job.options).GetLayout();
    });
    oneEach.Run(job.entries, [&](workloads::Worker& worker) {
      if (!output) return;
      const auto file = output->OpenTFile();
      result.summary = FillTree(*file, job, worker);
      file->Close();
      RequireWritten(*file, job.output);
    });
    team.group.Together([&] {
      if (output) result.summary.fileBytes = std::max(output->Publish(), result.summary.payloadBytes);
    });
    result.untimedSeconds = team.group.Max(output ? output->CheckSeconds() : 0);
  });
  result.seconds -= result.untimedSeconds;
  return result;
}

}  // namespace sheaf::baselines

#include "sheaf/verify.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf::cli {
namespace {

struct VerifyArguments {
  std::string path;
  Arguments::Common common;
};

void Run(const VerifyArguments& given, Job& job) {
  const ResultRecord record(job, "verify", given.common.json, {given.path});
  const Group& group = job.GetGroup();
  Verification result;
  const double seconds = workloads::TimeTogether(
      group, [&] { result = group.UsesMpi() ? Verify(group.Comm(), given.path) : Verify(given.path); });

  const auto padding = static_cast<double>(result.paddingBytes);
  const auto size = static_cast<double>(result.fileBytes);
  job.Print(Format("{}: valid, {} with {} of padding ({:.1f} %)", Redact(given.path), FormatVolume(size),
                   FormatVolume(padding), 100 * padding / size));
  Json datasets = Json::array();
  std::uint64_t entries = 0;
  std::uint64_t payloadBytes = 0;
  for (const auto& dataset : result.datasets) {
    const std::string unchecked = Format(", {} without a checksum", dataset.pagesWithoutChecksum);
    job.Print(Format("  {}: {}, {}, {}{}", dataset.name, Count(dataset.entries, "entry", "entries"),
                     Count(dataset.clusters, "cluster", "clusters"), Count(dataset.pages, "page", "pages"),
                     dataset.pagesWithoutChecksum > 0 ? unchecked : ""));
    datasets.push_back({{"name", dataset.name},
                        {"entries", dataset.entries},
                        {"clusters", dataset.clusters},
                        {"pages", dataset.pages},
                        {"pages_without_checksum", dataset.pagesWithoutChecksum}});
    entries += dataset.entries;
    payloadBytes += dataset.payloadBytes;
  }
  if (!result.otherObjects.empty())
    job.Print(Format("  other objects, which have no checksums: {}", ListNames(result.otherObjects)));
  record.Write({{"entries", entries},
                {"seconds", seconds},
                {"payload_bytes", payloadBytes},
                {"file_bytes", result.fileBytes},
                {"padding_bytes", result.paddingBytes},
                {"keys", result.keys},
                {"datasets", datasets},
                {"other_objects", result.otherObjects}});
}

}  // namespace

Action DeclareVerify(Arguments arguments) {
  const auto given = std::make_shared<VerifyArguments>();
  arguments.Input("FILE", given->path, "A ROOT file or URL, written by sheaf or not");
  arguments.Add(given->common);
  arguments.Examples("  sheaf verify out.root\n  mpirun -n 16 sheaf verify out.root");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

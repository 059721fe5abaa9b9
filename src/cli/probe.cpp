#include "sheaf/probe.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/common/numbers.hpp"
#include "cli/common/result_record.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/storage/file_system.hpp"
#include "sheaf/write/tuned_settings.hpp"

namespace sheaf::cli {
namespace {

struct ProbeArguments {
  std::string folder;
  Arguments::Common common;
};

std::string DescribeStripes(const Striping& striping) {
  if (!striping.count) return "none";
  if (striping.count == 0) return "on the metadata server";
  std::string text = Format("{} of {}", striping.count == -1 ? "all" : std::to_string(*striping.count),
                            FormatSize(striping.size.value_or(0)));
  if (striping.overstripe) text += ", overstriped";
  if (striping.objectSize) text += ", objects of " + FormatSize(*striping.objectSize);
  return striping.pool.empty() ? text : text + ", pool " + striping.pool;
}

void Run(const ProbeArguments& given, Job& job) {
  const ResultRecord record(job, "probe", given.common.json, {});
  const Group& group = job.GetGroup();
  const Probe probe = group.UsesMpi() ? ProbeFolder(group.Comm(), given.folder) : ProbeFolder(given.folder);

  const auto line = [&](const char* name, const std::string& value) { job.Print(Format("{:<15}{}", name, value)); };
  const auto yesOrNo = [](bool value) { return value ? "yes" : "no"; };
  if (!SchemeOf(given.folder).empty()) {
    line("store", probe.layout.fileSystem);
    if (group.Size() > 1) line("shared", yesOrNo(probe.isShared));
    record.Write({{"path", given.folder},
                  {"file_system", probe.layout.fileSystem},
                  {"writable", true},
                  {"layout", ToJson(probe.layout)},
                  {"shared", probe.isShared}});
    return;
  }
  line("file system", Format("{} at {} ({})", probe.layout.fileSystem, probe.mountPoint, probe.mountOptions));
  line("free", FormatVolume(static_cast<double>(probe.freeBytes)));
  line("block size", FormatSize(probe.layout.blockSize));
  if (probe.layout.components.empty()) line("stripes", DescribeStripes(probe.layout.striping));
  for (const LayoutComponent& component : probe.layout.components) {
    line("stripes", Format("from {}: {}", FormatSize(component.begin), DescribeStripes(component.striping)));
  }
  if (probe.layout.mirrors > 1) {
    line("mirrors", Format("{}; a write leaves all but one stale until 'lfs mirror resync'", probe.layout.mirrors));
  }
  if (probe.targets != 0) line("targets", std::to_string(probe.targets));
  for (const auto& [name, targets] : probe.pools)
    line("pool", Format("{}, {}", name, Count(targets, "target", "targets")));
  line("alignment", FormatSize(probe.alignment));
  line("Direct I/O",
       probe.directIoAlignment != 0 ? "yes, in multiples of " + FormatSize(probe.directIoAlignment) : "no");
  line("preallocation", yesOrNo(probe.canPreallocate));
  line("locks", yesOrNo(probe.hasLocks));
  bool hasOwnLayout = false;
  const std::string settingsFile = group.OnRoot([&] {
    hasOwnLayout = HasOwnLayout(given.folder);
    return FindFolderSettings(given.folder, [&](const std::string& text) { job.Warn(text); }).path;
  });
  if (!settingsFile.empty()) line("settings", settingsFile);
  if (group.Size() > 1) {
    line("shared",
         Format("{} ({} ranks on {})", yesOrNo(probe.isShared), group.Size(), Count(group.Nodes(), "node", "nodes")));
  }
  record.Write({{"path", given.folder},
                {"file_system", probe.layout.fileSystem},
                {"mount_point", probe.mountPoint},
                {"mount_options", probe.mountOptions},
                {"block_size", probe.layout.blockSize},
                {"free_bytes", probe.freeBytes},
                {"writable", true},
                {"direct_io", probe.directIoAlignment != 0},
                {"direct_io_alignment", probe.directIoAlignment != 0 ? Json(probe.directIoAlignment) : Json()},
                {"preallocate", probe.canPreallocate},
                {"locks", probe.hasLocks},
                {"alignment", probe.alignment},
                {"layout", ToJson(probe.layout)},
                {"own_layout", hasOwnLayout},
                {"settings_file", settingsFile.empty() ? Json() : Json(settingsFile)},
                {"targets", probe.targets != 0 ? Json(probe.targets) : Json()},
                {"pools", probe.pools},
                {"shared", probe.isShared}});
}

}  // namespace

Action DeclareProbe(Arguments arguments) {
  const auto given = std::make_shared<ProbeArguments>();
  arguments.Input("DIR", given->folder, "A folder or a store's URL; a small file is created in it and removed");
  arguments.Add(given->common);
  arguments.Examples(
      "  sheaf probe $SCRATCH\n"
      "  srun -N 2 sheaf probe $SCRATCH --json probe.json");
  return [given](Job& job) { Run(*given, job); };
}

}  // namespace sheaf::cli

#include "workloads/common/write_job.hpp"

#include "sheaf/base/clock.hpp"

namespace sheaf::workloads {

double TimeTogether(const Group& group, const std::function<void()>& step) {
  group.Barrier();
  const Stopwatch watch;
  step();
  return group.Max(watch.Seconds());
}

WriteResult TimeWrite(const Group& group, const std::function<WriteResult()>& write) {
  WriteResult result;
  const double seconds = TimeTogether(group, [&] { result = write(); });
  result.seconds = seconds - result.untimedSeconds;
  return result;
}

WriteResult WriteFile(const Group& group, const std::string& path, const WriteOptions& options,
                      const std::function<void(File&)>& fill) {
  return WriteInto(group, group.UsesMpi() ? File::Create(group.Comm(), path, options) : File::Create(path, options),
                   path, fill);
}

WriteResult WriteInto(const Group& group, File file, const std::string& path, const std::function<void(File&)>& fill) {
  // `fill` has collective calls of its own, which Abort would not meet.
  const Summary summary = file.CommitAfter([&] { group.SeeThrough([&] { fill(file); }); });
  return {.summary = summary, .options = file.GetOptions(), .layout = file.GetLayout(), .outputs = {path}};
}

}  // namespace sheaf::workloads

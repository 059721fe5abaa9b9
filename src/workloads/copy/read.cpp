#include "workloads/copy/read.hpp"

#include <atomic>

#include "workloads/common/write_job.hpp"

namespace sheaf::workloads {

ReadJobResult Read(const Team& team, InputRequest request) {
  request.wantsOneDataset = true;
  std::atomic<std::uint64_t> entries = 0;
  std::atomic<std::uint64_t> digest = 0;
  std::atomic<std::uint64_t> sourceBytes = 0;
  std::atomic<std::uint64_t> cacheBytes = 0;
  Traffic traffic;
  InputPlan plan;
  const auto work = [&](Worker& worker) {
    plan.VisitShare(worker, [&](Source& source, const InputPlan::Piece& piece) {
      const ReadResult part =
          source.Read(piece.first, piece.last, [&](std::uint64_t done) { return worker.Advance(done); });
      entries += part.entries;
      digest += part.digest;
      sourceBytes += part.sourceBytes;
      cacheBytes += part.cacheBytes;
    });
  };
  const double seconds = TimeTogether(team.group, [&] {
    plan = PlanInputs(team.group, request);
    team.Run(plan.Entries(), work);
    traffic = plan.inputs.Finish();
  });
  const auto sums = team.group.Sums({entries, digest, sourceBytes, cacheBytes});
  return {.total = {.entries = sums[0], .digest = sums[1], .sourceBytes = sums[2], .cacheBytes = sums[3]},
          .traffic = traffic,
          .seconds = seconds,
          .dataset = plan.datasets.front().name,
          .columns = plan.datasets.front().columns.size()};
}

}  // namespace sheaf::workloads

#include "workloads/synthetic/fed.hpp"

#include <algorithm>

#include "workloads/synthetic/events.hpp"

namespace sheaf::workloads {

Feeds::Feeds(const Team& team, std::uint64_t entriesPerWriter, const Make& make)
    : entries_(entriesPerWriter), feeds_(team.threads), seconds_(team.threads) {
  Team quiet = team;
  quiet.onProgress = {};
  quiet.Run(0, [&](Worker& worker) { feeds_[worker.Thread()] = make(worker.Index()); });
  team.group.Together([&] { MakeModel(); });  // ROOT learns a class once.
}

void Feeds::Discount(const Group& group, WriteResult& result) const {
  const double seconds = -group.Max(-std::ranges::min(seconds_));
  result.untimedSeconds += seconds;
  result.seconds -= seconds;
}

WriteResult WriteFed(const Team& team, const SyntheticJob& job, Feeds& feeds) {
  const auto fill = [&](File& file) {
    const Dataset dataset = file.AddDataset(SyntheticEvents::kDataset, feeds.MakeModel());
    const auto work = [&](Worker& worker) {
      Writer writer = dataset.CreateWriter();
      feeds.FillInto(writer, worker);
    };
    team.Run(team.Workers() * job.entriesPerWriter, work, [&] { return file.GetFailure(); });
  };
  WriteResult result = TimeWrite(team.group, [&] { return WriteFile(team.group, job.output, job.options, fill); });
  feeds.Discount(team.group, result);
  return result;
}

}  // namespace sheaf::workloads

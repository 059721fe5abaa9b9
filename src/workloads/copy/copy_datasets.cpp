#include "workloads/copy/copy_datasets.hpp"

#include <algorithm>
#include <map>

#include "sheaf/base/format.hpp"
#include "workloads/common/remaining.hpp"

namespace sheaf::workloads {
namespace {

/// Collective. The dataset has the fields of its first part, and rank 0 adds those of the others.
Dataset DeclareMerged(const Group& group, const MergePlan& plan, const MergedDataset& merged, File& file) {
  std::optional<Source> first;
  group.Together([&] { first = plan.Open(merged, merged.parts.front()); });
  Dataset dataset = file.AddDataset(merged.newName, first.value());
  group.Together([&] {
    for (std::size_t i = 1; group.IsRoot() && i < merged.parts.size(); ++i) {
      if (merged.parts[i].variant == i) dataset.WithFields(plan.Open(merged, merged.parts[i]));
    }
  });
  return dataset;
}

/// Cuts from the pieces what an earlier run has done.
std::vector<Piece> WithoutCovered(const std::vector<Piece>& pieces, const std::vector<Dataset>& datasets) {
  std::vector<std::vector<Range>> covered(datasets.size());
  std::ranges::transform(datasets, covered.begin(), &Dataset::GetCovered);
  std::vector<Piece> left;
  for (const Piece& whole : pieces) {
    const Range all{whole.position, whole.position + whole.last - whole.first};
    for (const auto& [first, last] : Remaining(all, covered[whole.dataset])) {
      Piece& piece = left.emplace_back(whole);
      piece.first += first - whole.position;
      piece.last = piece.first + last - first;
      piece.position = first;
    }
  }
  return left;
}

/// One worker's writers. Each stays open from one input to the next, so that it can join their clusters.
class ShareCopier {
 public:
  ShareCopier(const MergePlan& plan, const std::vector<Dataset>& datasets, Worker& worker)
      : plan_(&plan), datasets_(&datasets), worker_(&worker) {}

  void Copy(const std::vector<Share>& shares) {
    std::map<std::size_t, const Share*> lastShares;
    for (const Share& share : shares) lastShares[share.whole.dataset] = &share;
    for (const Share& share : shares) {
      if (!worker_->Advance(0)) return;
      Copy(share);
      if (lastShares[share.whole.dataset] == &share) open_.erase(share.whole.dataset);
    }
  }

 private:
  struct Open {
    std::size_t variant = 0;
    std::optional<Writer> writer;
    std::optional<std::uint64_t> position;  ///< That its next entry stands for.
  };

  void Copy(const Share& share) {
    const Piece& piece = share.whole;
    const MergedDataset& merged = plan_->datasets[piece.dataset];
    const MergedDataset::Part& part = merged.parts[piece.part];
    Source source = plan_->Open(merged, part);
    // Workers meet at the bounds of clusters.
    const auto bound = [&](std::uint64_t entry) {
      return entry == piece.first ? entry : std::min(NextClusterOf(source, entry), piece.last);
    };
    const std::uint64_t first = bound(share.first);
    const std::uint64_t last = bound(share.last);
    if (first == last) return;

    Open& open = open_[piece.dataset];
    if (!open.writer || open.variant != part.variant) {
      const Dataset& dataset = (*datasets_)[piece.dataset];
      open = {.variant = part.variant};
      open.writer = (part.variant == 0 ? dataset : dataset.WithFields(source)).CreateWriter();
    }
    const std::uint64_t position = piece.position + first - piece.first;
    if (std::exchange(open.position, position + last - first) != position) open.writer->CoverFrom(position);
    open.writer->Copy(source, first, last, [&](std::uint64_t entries) { return worker_->Advance(entries); });
  }

  const MergePlan* plan_;
  const std::vector<Dataset>* datasets_;
  Worker* worker_;
  std::map<std::size_t, Open> open_;
};

/// Each worker ends a cluster of its own, so small inputs go to few.
std::uint64_t CountSharers(const Team& team, const MergePlan& plan, double bytes, const WriteOptions& options) {
  if (plan.datasets.empty() || plan.datasets.front().reshaping.keepsClusters) return team.Workers();
  const auto least = static_cast<double>(std::min(options.clusterSize, 4 * kMiB));
  return std::clamp<std::uint64_t>(static_cast<std::uint64_t>(bytes / least), 1, team.Workers());
}

/// An open writer may hold a cluster's worth of memory. With fewer at a time, the inputs are opened more often.
std::size_t DatasetsAtOnce(double bytesOfWorker, const WriteOptions& options) {
  constexpr std::size_t kManySmall = 1024;
  constexpr std::size_t kFewLarge = 4;
  if (options.memoryBudget) return 1;
  return bytesOfWorker <= static_cast<double>(kFewLarge * WriteOptions().clusterSize) ? kManySmall : kFewLarge;
}

}  // namespace

std::uint64_t CopyDatasets(const Team& team, const MergePlan& plan, const Window& window, File& file) {
  std::vector<Dataset> datasets;
  datasets.reserve(plan.datasets.size());
  for (const MergedDataset& merged : plan.datasets) datasets.push_back(DeclareMerged(team.group, plan, merged, file));
  const std::vector<Piece> all = ListPieces(plan, window);
  const std::vector<Piece> pieces = WithoutCovered(all, datasets);
  const std::uint64_t entries = CountEntries(pieces);

  const double bytes = window.Bytes(plan);
  const std::uint64_t sharers = CountSharers(team, plan, bytes, file.GetOptions());
  const std::size_t atOnce = DatasetsAtOnce(bytes / static_cast<double>(sharers), file.GetOptions());
  std::atomic<std::uint64_t> copied = 0;
  const auto work = [&](Worker& worker) {
    ShareCopier(plan, datasets, worker).Copy(ShareOf(pieces, worker.Index(), sharers, atOnce));
    copied += worker.Done();
  };
  team.Run(entries, work, [&] { return file.GetFailure(); });
  if (const std::uint64_t total = team.group.Sum(copied); total != entries) {
    throw Agreed<Error>(Format("{} entries were copied of {}; did an input change?", total, entries));
  }
  return CountEntries(all) - entries;
}

}  // namespace sheaf::workloads

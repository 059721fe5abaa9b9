// The part of WriterCore that copies a source.
#include <algorithm>
#include <ranges>

#include "sheaf/base/format.hpp"
#include "sheaf/merge/cluster_joiner.hpp"
#include "sheaf/merge/recoder.hpp"
#include "sheaf/rootio/schema.hpp"
#include "sheaf/write/writer_core.hpp"

namespace sheaf {
namespace {

/// Where the source's cluster starts that holds `entry`.
std::uint64_t ClusterStart(const SourceBackend& source, std::uint64_t entry) {
  if (source.FirstFed(entry) == entry) return entry;
  const auto isBefore = [&](std::uint64_t other) { return source.FirstFed(other) <= entry; };
  return *std::ranges::partition_point(std::views::iota(std::uint64_t{0}, entry + 1), isBefore) - 1;
}

/// A tree is cut to the writer's sizes as it is read.
merge::ClusterJoiner::Wish WishOf(const SourceBackend& source, const WriteOptions& options) {
  if (source.IsTree()) return {};
  if (source.GetReshaping().keepsClusters) return {.joinsNone = true, .entries = {}};
  const WriteOptions defaults;
  return {.cutsClusters = source.GetReshaping().cutsClusters || options.clusterSize != defaults.clusterSize,
          .cutsPages = source.GetReshaping().cutsPages || options.pageSize != defaults.pageSize,
          .entries = {}};
}

merge::Recoder MakeRecoder(const SourceBackend& source, const rootio::FillSettings& settings,
                           merge::ClusterJoiner& joiner, const std::string& dataset) {
  const Bytes header = source.MakeSchema("unstored", settings).header;
  const rootio::FieldTree fields = source.ShapeFields(header, settings.compression);
  try {
    return {fields, rootio::CountColumns(header), joiner.Fields(), joiner};
  } catch (const UsageError& error) {
    throw UsageError(Format("cannot copy into '{}': {}", dataset, error.what()));
  }
}

}  // namespace

void WriterCore::EndCopiedCluster() {
  if (joiner_) joiner_->Flush();
}

void WriterCore::Copy(SourceBackend& source, EntryRange range, const Progress& progress) {
  const Declaration& declaration = dataset_->declaration;
  const rootio::FillSettings settings = GetSession().GetFillSettings();
  source.CheckRange(range);
  std::unique_lock lock(closing_);
  if (!joiner_) {
    joiner_ = std::make_shared<merge::ClusterJoiner>(declaration.header, declaration.planes.size(), settings, *stream_);
  }
  merge::Recoder recoder = MakeRecoder(source, settings, *joiner_, declaration.name);
  PageReceiver& receiver = recoder.IsIdle() ? static_cast<PageReceiver&>(*joiner_) : recoder;
  const AttributeSets* attributes = source.Attributes();
  const bool wasDriven = std::exchange(isDriven_, true);
  lock.unlock();

  // A cluster carries the attributes of one source, and holds no entries of Fill beside copied ones.
  const bool staysApart = attributes != nullptr || dataset_->model;
  const bool isExact = source.GetReshaping().isExact;
  std::uint64_t next = isExact ? range.first : source.FirstFed(range.first);
  const std::uint64_t last = isExact ? range.last : source.FirstFed(range.last);
  staysApart || next != range.first ? EndCluster() : Change([] {});
  stream_->Pass(next - range.first);
  stream_->Attributes().Follow(attributes, source.Entries(), next, entries_);

  bool goesOn = true;
  while (goesOn && next < last) {
    // Either whole clusters, or a part of one.
    std::uint64_t fed = ClusterStart(source, next);
    std::uint64_t end = ClusterStart(source, last);
    auto wish = WishOf(source, GetSession().GetOptions());
    if (fed != next || end == next) {
      end = std::min(last, source.FirstFed(next + 1));
      wish.entries = {.offset = next - fed, .length = end - next};
    }
    joiner_->Expect(wish);
    const Progress advance = [&](std::uint64_t entries) {
      fed += entries;
      const std::uint64_t taken = std::clamp(fed, next, end) - next;
      next += taken;
      entries_ += taken;
      goesOn = !progress || progress(taken);
      return goesOn && !isFlushDue_;
    };
    const EntryRange asked{.first = fed, .last = end};
    Change([&] { source.Feed(asked, settings, receiver, advance); });
    if (isFlushDue_) FlushAsDue();
    if (fed == asked.first) break;  // The caller counts what is missing.
  }
  if (staysApart) EndCluster();
  stream_->Attributes().Follow(nullptr, 0, 0, 0);

  lock.lock();
  if (!dataset_->model) isDriven_ = wasDriven;  // So that another thread can flush what waits to be joined.
  if (isFlushDue_) FlushAsDue();
}

}  // namespace sheaf

#include "sheaf/tasks/task_output.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

constexpr std::uint64_t kSmallestDirect = kMiB;
/// Tasks share the cost of watching the file as ranks do, and none knows how many others there are.
constexpr int kUsualTasks = 16;

class LedgerStrategy final : public OffsetStrategy {
 public:
  LedgerStrategy(const PlacementContext& context, Ledger& ledger) : OffsetStrategy(context), ledger_(&ledger) {}

 protected:
  std::uint64_t Reserve(std::uint64_t length) override { return ledger_->Reserve(length); }

 private:
  Ledger* ledger_;
};

}  // namespace

TaskOutput::Way::Way(Ledger& ledger, const OutputSettings& settings, const WriteOptions& options)
    : file(OutputFile::Address{.path = ledger.File().Path()}, settings),
      strategy(std::make_unique<LedgerStrategy>(
          PlacementContext{.output = &file, .bufferSize = options.bufferSize, .releasesPages = options.writeBehind},
          ledger)) {
  if (file.GetDescriptor().IsAt(ledger.File().ProcPath())) return;
  throw Error(Format("'{}' was replaced while this task ran", ledger.File().Path()));
}

TaskOutput::TaskOutput(Ledger& ledger, std::uint64_t alignment, const WriteOptions& options, int ranks)
    : ledger_(&ledger),
      alignment_(alignment),
      options_(options),
      settings_{.directIo = options.directIo, .preallocate = options.preallocate, .ranks = kUsualTasks * ranks},
      usual_(std::make_unique<Way>(ledger, settings_, options)) {
  if (Fits(*usual_)) return;
  throw UsageError(
      Format("Direct I/O needs an alignment and a buffer size that are multiples of {}", usual_->file.IoAlignment()));
}

TaskOutput::~TaskOutput() {
  for (const Way* way : {usual_.get(), direct_.get()}) {
    if (way != nullptr) EndAllLocks(way->file.GetDescriptor());
  }
}

bool TaskOutput::Fits(const Way& way) const {
  return alignment_ % way.file.IoAlignment() == 0 && options_.bufferSize % way.file.IoAlignment() == 0;
}

TaskOutput::Way* TaskOutput::DirectWay() {
  std::call_once(hasTriedDirect_, [&] {
    if (settings_.directIo || !IsOnOwnDisk(ledger_->File())) return;
    OutputSettings settings = settings_;
    settings.directIo = true;
    try {
      if (auto way = std::make_unique<Way>(*ledger_, settings, options_); Fits(*way)) direct_ = std::move(way);
    } catch (const Error&) {
      return;  // As in memory, which has no Direct I/O.
    }
  });
  return direct_.get();
}

void TaskOutput::Place(Extent& extent, Lane& lane) {
  const bool isSchema = extent.GetRecord() && extent.GetRecord()->kind == RecordKind::kSchema;
  const Way* direct = extent.Length() >= kSmallestDirect && !isSchema ? DirectWay() : nullptr;
  (direct != nullptr ? direct : usual_.get())->strategy->Place(extent, lane);
  usual_->file.LookForName();
}

std::vector<Record> TaskOutput::TakeRecords() {
  std::vector<Record> records = usual_->strategy->Finish();
  if (direct_) std::ranges::move(direct_->strategy->Finish(), std::back_inserter(records));
  return records;
}

void TaskOutput::RequireUnchanged() {
  usual_->file.RequireUnchanged();
  if (direct_) direct_->file.RequireUnchanged();
}

}  // namespace sheaf

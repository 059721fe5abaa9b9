#include "sheaf/placement/strategy.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "sheaf/base/clock.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/packed_pages.hpp"

namespace sheaf {
namespace {

int ThreadLevel() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return level;
}

}  // namespace

std::vector<Record> Strategy::Finish() {
  Release();
  return std::exchange(records_, {});
}

void Strategy::Write(const Extent& extent, Lane& lane, std::uint64_t skip) const {
  const ScopedTimer timer(lane.writeSeconds);
  const Span span{.offset = extent.Keys().front().offset, .length = extent.Length()};
  OutputFile& output = *context_.output;
  output.Prepare(span);
  const auto gather = [&](std::uint64_t at, std::span<const ByteView> pieces) {
    output.WriteAt(at, pieces);
    NoteWrite({.offset = at, .length = std::min(context_.bufferSize, span.End() - at)}, lane);
  };
  // A file may have thousands of writers that write little. A power of two, so that the buffer rarely grows.
  const std::uint64_t staged = std::min(context_.bufferSize, std::bit_ceil(span.length));
  // Direct I/O needs aligned memory, and pages lie at any offset.
  Stager stager = output.IoAlignment() == 1
                      ? Stager::Gathering(lane.staging, staged, span.offset + skip, gather)
                      : Stager(lane.staging, staged, span.offset + skip,
                               [&](std::uint64_t at, ByteView bytes) { output.WriteAt(at, bytes); });
  extent.Emit(stager);
  stager.Flush();
  Settle(lane);
}

void Strategy::NoteWrite(Span written, Lane& lane) const {
  if (context_.output->IsBuffered())
    lane.writeBack.Add(context_.output->GetDescriptor(), written, context_.releasesPages);
}

void Strategy::Settle(Lane& lane) const {
  if (context_.syncsEachExtent) {
    context_.output->GetDescriptor().Sync();
  } else {
    lane.writeBack.EndExtent(context_.output->GetDescriptor());
  }
}

void Strategy::Keep(Record record) {
  Pack(record);
  const std::scoped_lock lock(recordsMutex_);
  records_.push_back(std::move(record));
}

void OffsetStrategy::Place(Extent& extent, Lane& lane) {
  {
    const ScopedTimer timer(lane.reserveSeconds);
    extent.MoveTo(Reserve(extent.Length()));
  }
  Write(extent, lane);
  if (auto& record = extent.GetRecord()) Keep(std::move(*record));
}

bool HasThreadMultiple() { return ThreadLevel() == MPI_THREAD_MULTIPLE; }

void RequireThreadMultiple(const std::string& why) {
  const int level = ThreadLevel();
  if (level == MPI_THREAD_MULTIPLE) return;
  const char* name = "SINGLE";
  if (level == MPI_THREAD_FUNNELED) name = "FUNNELED";
  if (level == MPI_THREAD_SERIALIZED) name = "SERIALIZED";
  throw UsageError(
      Format("{} needs MPI_THREAD_MULTIPLE, and MPI gives MPI_THREAD_{}; ask for it in "
             "MPI_Init_thread, or use the strategy lock-file where there are locks",
             why, name));
}

}  // namespace sheaf

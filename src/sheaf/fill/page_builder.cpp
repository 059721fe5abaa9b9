#include "sheaf/fill/page_builder.hpp"

#include <utility>

#include "sheaf/base/text.hpp"
#include "sheaf/fill/packing.hpp"

namespace sheaf {
namespace {

/// Of all open pages. Wide events fill faster in memory that is used again soon, and their pages stay long enough.
std::uint64_t BudgetFor(const rootio::FillSettings& settings, std::size_t columns) {
  return std::min(settings.MostOpenBytes(columns), std::max({64 * kMiB, 64 * settings.pageSize, 32 * kKiB * columns}));
}

/// Last chunks that are hardly used then take a quarter of the budget at most.
std::size_t ChunkSizeFor(const rootio::FillSettings& settings, std::size_t columns) {
  const std::uint64_t share = BudgetFor(settings, columns) / (4 * std::max<std::size_t>(1, columns));
  return std::clamp<std::uint64_t>(std::min(share, settings.pageSize), 64, columns > 64 ? 8 * kKiB : 32 * kKiB);
}

template <std::size_t kSize>
void Gather(const char* from, std::size_t count, std::size_t stride, char* to) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) std::memcpy(to + (i * kSize), from + (i * stride), kSize);
}

}  // namespace

PageBuilder::PageBuilder(std::vector<ColumnCoding> columns, const rootio::FillSettings& settings,
                         PageReceiver& receiver)
    : cursors_(columns.size()),
      settings_(settings),
      receiver_(&receiver),
      pool_(ChunkSizeFor(settings, columns.size())),
      target_(std::min(settings.MostClusterBytes(), settings.clusterSize * (settings.compression == 0 ? 1 : 2))) {
  for (ColumnCoding& coding : columns) {
    const std::size_t pageBytes =
        settings.pageSize - (settings.pageSize % std::max<std::size_t>(1, coding.elementSize));
    columns_.push_back({.coding = std::move(coding), .pageBytes = pageBytes});
  }
}

std::span<const ByteView> PageBuilder::Pieces(std::uint32_t column) {
  const std::vector<char*>& chunks = columns_[column].chunks;
  pieces_.clear();
  for (const char* chunk : chunks) pieces_.emplace_back(chunk, pool_.ChunkSize());
  if (!chunks.empty()) pieces_.back() = {chunks.back(), cursors_[column].next};
  return pieces_;
}

void PageBuilder::WritePage(std::uint32_t column, std::span<const ByteView> pieces) {
  const ColumnCoding& coding = Coding(column);
  const std::size_t elements =
      (((pieces.size() - 1) * pieces.front().size()) + pieces.back().size()) / coding.elementSize;
  for (std::uint32_t twin = column; twin != kNoColumn; twin = columns_[twin].nextTwin) {
    if (twin != column && receiver_->RepeatPage(twin)) continue;
    PackPage(coding, pieces, elements, receiver_->BeginPage(((elements * coding.bits) + 7) / 8), joined_);
    receiver_->EndPage(twin, elements);
  }
}

void PageBuilder::WriteOpen(std::uint32_t column) {
  std::vector<char*>& chunks = columns_[column].chunks;
  if (chunks.empty()) return;
  WritePage(column, Pieces(column));
  pool_.GiveBack(chunks);
  chunks.clear();
  cursors_[column].next = cursors_[column].end = nullptr;
}

void PageBuilder::AddChunk(std::uint32_t column) {
  // One budget for any number of columns. Beyond it, the longest pages get shorter.
  if (pool_.LentBytes() >= BudgetFor(settings_, columns_.size())) {
    const auto longest = std::ranges::max_element(columns_, {}, [](const Column& one) { return one.chunks.size(); });
    const std::size_t least = longest->chunks.size() * 7 / 8;
    for (std::uint32_t other = 0; other < columns_.size(); ++other) {
      if (columns_[other].chunks.size() > least) WriteOpen(other);
    }
  }
  Column& open = columns_[column];
  const std::size_t left = open.pageBytes - (open.chunks.size() * pool_.ChunkSize());
  char* chunk = open.chunks.emplace_back(pool_.Take());
  cursors_[column].next = chunk;
  cursors_[column].end = chunk + std::min(left, pool_.ChunkSize());
}

void PageBuilder::AppendPieces(std::uint32_t column, ByteView bytes) {
  const Column& open = columns_[column];
  Cursor& cursor = cursors_[column];
  while (!bytes.empty()) {
    if (open.chunks.empty() && bytes.size() >= open.pageBytes) {
      const ByteView page = bytes.substr(0, open.pageBytes);
      WritePage(column, {&page, 1});  // Straight from the caller's memory.
      bytes.remove_prefix(page.size());
      continue;
    }
    if (cursor.next == cursor.end) AddChunk(column);
    const std::size_t copied = bytes.copy(cursor.next, cursor.end - cursor.next);
    bytes.remove_prefix(copied);
    cursor.next += copied;
    if (cursor.next == cursor.end && open.chunks.size() * pool_.ChunkSize() >= open.pageBytes) WriteOpen(column);
  }
}

void PageBuilder::AppendStrided(std::uint32_t column, const char* first, std::size_t size, std::size_t count,
                                std::size_t stride) {
  if (size == stride) {
    Append(column, first, size * count);
    return;
  }
  Cursor& cursor = cursors_[column];
  while (count > 0) {
    // The value that reaches the cursor's end takes the long way.
    const auto room = static_cast<std::size_t>(cursor.end - cursor.next);
    const std::size_t fitting = size * count < room ? count : (std::max<std::size_t>(room, 1) - 1) / size;
    switch (size) {
      case 1: Gather<1>(first, fitting, stride, cursor.next); break;
      case 2: Gather<2>(first, fitting, stride, cursor.next); break;
      case 4: Gather<4>(first, fitting, stride, cursor.next); break;
      case 8: Gather<8>(first, fitting, stride, cursor.next); break;
      default:
        for (std::size_t i = 0; i < fitting; ++i) std::memcpy(cursor.next + (i * size), first + (i * stride), size);
    }
    cursor.next += fitting * size;
    if (fitting == count) return;
    AppendPieces(column, {first + (fitting * stride), size});
    count -= fitting + 1;
    if (count > 0) first += (fitting + 1) * stride;
  }
}

void PageBuilder::Share(std::span<const std::uint32_t> columns) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns_[columns[i]].nextTwin = i + 1 < columns.size() ? columns[i + 1] : kNoColumn;
    columns_[columns[i]].twins = i == 0 ? columns.size() - 1 : 0;
  }
}

void PageBuilder::Part(std::uint32_t first, std::uint32_t column) {
  std::uint32_t last = first;
  std::uint32_t staying = 0;
  for (; columns_[last].nextTwin != column; ++staying) last = columns_[last].nextTwin;
  columns_[last].nextTwin = kNoColumn;
  columns_[column].twins = std::exchange(columns_[first].twins, staying) - staying - 1;
  Bytes open;  // Appending may write the page of `first`.
  for (const ByteView piece : Pieces(first)) open += piece;
  cursors_[column].items = cursors_[first].items;
  AppendPieces(column, open);
}

void PageBuilder::AddEntries(std::uint64_t entries, std::uint64_t appended) {
  entries_ += entries;
  bytes_ += appended;
  if (Room() == 0) EndCluster();
}

void PageBuilder::EndCluster() {
  if (entries_ == 0) return;
  for (std::uint32_t column = 0; column < columns_.size(); ++column) {
    WriteOpen(column);
    cursors_[column].items = 0;
    columns_[column].chosen.clear();
  }
  allStoredBytes_ += std::max<std::uint64_t>(1, receiver_->EndCluster(std::exchange(entries_, 0), streamedTypes_));
  allBytes_ += std::exchange(bytes_, 0);
  const double factor = std::min(1000.0, static_cast<double>(allBytes_) / static_cast<double>(allStoredBytes_));
  const auto expected = static_cast<std::uint64_t>(factor * static_cast<double>(settings_.clusterSize));
  target_ = std::clamp<std::uint64_t>(expected, 1, settings_.MostClusterBytes());
}

}  // namespace sheaf

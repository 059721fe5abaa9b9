#include "sheaf/write/page_builder.hpp"

#include "sheaf/base/text.hpp"
#include "sheaf/codec/plane_split.hpp"

namespace sheaf {

PageBuilder::PageBuilder(std::vector<ColumnCoding> columns, const rootio::FillSettings& settings,
                         PageReceiver& receiver)
    : settings_(settings), receiver_(&receiver), target_(settings.clusterSize * (settings.compression == 0 ? 1 : 2)) {
  for (ColumnCoding& coding : columns) columns_.push_back({.coding = std::move(coding)});
}

void PageBuilder::WritePage(std::uint32_t column, ByteView elements) {
  const ColumnCoding& coding = columns_[column].coding;
  const std::size_t count = elements.size() / coding.elementSize;
  const std::span<char> page = receiver_->BeginPage(((count * coding.bits) + 7) / 8);
  if (coding.isSplit) {
    SplitPlanes(coding.transform, coding.elementSize, elements.data(), count, page.data());
  } else if (coding.pack) {
    coding.pack(page.data(), elements.data(), count);
  } else {
    elements.copy(page.data(), page.size());
  }
  receiver_->EndPage(column, count);
}

void PageBuilder::WriteWaiting(std::uint32_t column) {
  Bytes& waiting = columns_[column].waiting;
  if (!waiting.empty()) WritePage(column, waiting);
  waiting.clear();
}

void PageBuilder::AddValues(std::uint32_t column, const void* values, std::size_t count) {
  Bytes& waiting = columns_[column].waiting;
  const std::size_t pageBytes = settings_.pageSize / ElementSize(column) * ElementSize(column);
  ByteView rest(static_cast<const char*>(values), count * ElementSize(column));
  bytes_ += rest.size();
  while (!rest.empty()) {
    const ByteView piece = rest.substr(0, pageBytes - waiting.size());
    rest.remove_prefix(piece.size());
    if (piece.size() == pageBytes) {
      WritePage(column, piece);  // Straight from the caller's memory.
      continue;
    }
    const std::size_t before = waiting.capacity();
    waiting += piece;
    capacity_ += waiting.capacity() - before;
    if (waiting.size() == pageBytes) WriteWaiting(column);
  }

  // One budget for any number of columns. Beyond it, pages get shorter.
  if (capacity_ <= std::max({settings_.clusterSize, 4 * settings_.pageSize, columns_.size() * 4 * kKiB})) return;
  for (std::uint32_t other = 0; other < columns_.size(); ++other) {
    WriteWaiting(other);
    columns_[other].waiting.shrink_to_fit();
  }
  capacity_ = 0;
}

void PageBuilder::AddEntries(std::uint64_t entries) {
  entries_ += entries;
  if (Room() == 0) EndCluster();
  for (Column& column : columns_) column.itemsAtRoot = column.items;
  bytesAtRoot_ = bytes_;
}

void PageBuilder::EndCluster() {
  if (entries_ == 0) return;
  for (std::uint32_t column = 0; column < columns_.size(); ++column) {
    WriteWaiting(column);
    columns_[column].items = columns_[column].itemsAtRoot = 0;
  }
  allStoredBytes_ += std::max<std::uint64_t>(1, receiver_->EndCluster(std::exchange(entries_, 0), {}));
  allBytes_ += std::exchange(bytes_, 0);
  bytesAtRoot_ = 0;
  const double factor = std::min(10.0, static_cast<double>(allBytes_) / static_cast<double>(allStoredBytes_));
  target_ = std::max<std::uint64_t>(1, static_cast<std::uint64_t>(factor * static_cast<double>(settings_.clusterSize)));
}

void PageBuilder::TakeFromRoot(const std::function<void()>& flush) {
  isTaking_ = true;
  flush();
  isTaking_ = false;
}

void PageBuilder::AddElements(std::uint32_t column, const void* elements, std::size_t count) {
  if (columns_[column].coding.holdsOffsets) {
    AddEnds(column, std::span(static_cast<const std::uint64_t*>(elements), count), columns_[column].itemsAtRoot);
  } else {
    AddValues(column, elements, count);
  }
}

std::uint64_t PageBuilder::EndElements(std::uint64_t entries) {
  const auto bytes = static_cast<double>(bytes_ - bytesAtRoot_);
  AddEntries(entries);
  if (!isTaking_) EndCluster();
  return static_cast<std::uint64_t>(bytes * static_cast<double>(settings_.clusterSize) / static_cast<double>(target_));
}

}  // namespace sheaf

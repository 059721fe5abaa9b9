#include "sheaf/fill/page_builder.hpp"

#include <cstring>
#include <utility>

#include "sheaf/codec/plane_split.hpp"

namespace sheaf {
namespace {

constexpr std::size_t kFirstCapacity = 256;

}  // namespace

PageBuilder::PageBuilder(std::vector<ColumnCoding> columns, const rootio::FillSettings& settings,
                         PageReceiver& receiver)
    : settings_(settings),
      receiver_(&receiver),
      target_(std::min(settings.MostClusterBytes(), settings.clusterSize * (settings.compression == 0 ? 1 : 2))) {
  for (ColumnCoding& coding : columns) {
    const std::size_t packedSize = (coding.bits + 7) / 8;
    columns_.push_back({.coding = std::move(coding), .packedSize = packedSize});
  }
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
  const std::size_t size = std::exchange(columns_[column].waiting, 0);
  if (size > 0) WritePage(column, {columns_[column].memory.get(), size});
}

void PageBuilder::Grow(Column& column, std::size_t needed, std::size_t pageBytes) {
  const std::size_t capacity = std::min(pageBytes, std::max({needed, 2 * column.capacity, kFirstCapacity}));
  auto memory = std::make_unique_for_overwrite<char[]>(capacity);  // NOLINT(modernize-avoid-c-arrays)
  std::copy_n(column.memory.get(), column.waiting, memory.get());
  column.memory = std::move(memory);
  capacity_ += capacity - std::exchange(column.capacity, capacity);
}

void PageBuilder::AddValues(std::uint32_t column, const void* values, std::size_t count) {
  Column& open = columns_[column];
  const std::size_t pageBytes = settings_.pageSize / ElementSize(column) * ElementSize(column);
  ByteView rest(static_cast<const char*>(values), count * ElementSize(column));
  bytes_ += rest.size();
  while (!rest.empty()) {
    const ByteView piece = rest.substr(0, pageBytes - open.waiting);
    rest.remove_prefix(piece.size());
    if (piece.size() == pageBytes) {
      WritePage(column, piece);  // Straight from the caller's memory.
      continue;
    }
    if (open.waiting + piece.size() > open.capacity) Grow(open, open.waiting + piece.size(), pageBytes);
    open.waiting += piece.copy(&open.memory[open.waiting], piece.size());
    if (open.waiting == pageBytes) WriteWaiting(column);
  }

  // One budget for any number of columns. Beyond it, pages get shorter.
  if (capacity_ <= settings_.MostOpenBytes(columns_.size())) return;
  for (std::uint32_t other = 0; other < columns_.size(); ++other) {
    WriteWaiting(other);
    columns_[other].memory.reset();
    columns_[other].capacity = 0;
  }
  capacity_ = 0;
}

[[gnu::always_inline]] inline void PageBuilder::Append(std::uint32_t id, const void* values, std::size_t count,
                                                       bool isOne) {
  Column& column = columns_[id];
  const std::size_t size = count * column.coding.elementSize;
  if (size >= column.capacity - column.waiting) [[unlikely]] {
    AddValues(id, values, count);
    return;
  }
  char* to = &column.memory[column.waiting];
  if (isOne && size == 8) {
    std::memcpy(to, values, 8);
  } else if (isOne && size == 4) {
    std::memcpy(to, values, 4);
  } else {
    std::memcpy(to, values, size);
  }
  column.waiting += size;
  bytes_ += size;
}

std::size_t PageBuilder::AddPlainEntry(const FieldShape& top, std::span<const Elements> fields) {
  std::size_t size = 0;
  const FieldShape* shape = top.children.data();
  for (const Elements& field : fields) {
    std::uint32_t column = shape->column;
    const bool isOne = shape->kind == FieldShape::Kind::kNumber;
    if (!isOne) {
      const std::uint64_t end = columns_[column].items += field.count;
      Append(column, &end, 1, true);
      size += columns_[column].packedSize;
      column = shape->children.front().column;
    }
    if (field.count > 0) Append(column, field.data, field.count, isOne);
    size += field.count * columns_[column].packedSize;
    ++shape;
  }
  ++entries_;
  if (bytes_ >= target_) EndCluster();
  return size;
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
    columns_[column].chosen.clear();
  }
  allStoredBytes_ += std::max<std::uint64_t>(1, receiver_->EndCluster(std::exchange(entries_, 0), {}));
  allBytes_ += std::exchange(bytes_, 0);
  bytesAtRoot_ = 0;
  const double factor = std::min(1000.0, static_cast<double>(allBytes_) / static_cast<double>(allStoredBytes_));
  const auto expected = static_cast<std::uint64_t>(factor * static_cast<double>(settings_.clusterSize));
  target_ = std::clamp<std::uint64_t>(expected, 1, settings_.MostClusterBytes());
}

void PageBuilder::TakeFromRoot(const std::function<void()>& flush) {
  isTaking_ = true;
  flush();
  isTaking_ = false;
}

void PageBuilder::AddElements(std::uint32_t column, const void* elements, std::size_t count) {
  if (columns_[column].coding.holdsOffsets) {
    AddEnds(column, std::span(static_cast<const std::uint64_t*>(elements), count), columns_[column].itemsAtRoot);
  } else if (columns_[column].coding.holdsChoices) {
    AddChoices(column, std::span(static_cast<const VariantChoice*>(elements), count),
               [](VariantChoice one) { return one.tag; });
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

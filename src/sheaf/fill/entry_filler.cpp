#include "sheaf/fill/entry_filler.hpp"

#include <ROOT/RVec.hxx>
#include <bit>
#include <utility>

#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

using rootio::FillStep;

/// The items of a collection.
struct ItemBytes {
  const char* data = nullptr;
  std::size_t size = 0;
  std::size_t readable = 0;
};

/// As ROOT does, this takes the layout of a collection to be the same whatever its items are.
[[gnu::always_inline]] inline ItemBytes ItemsAt(FillStep::Kind kind, const char* value, std::size_t itemSize) {
  if (kind == FillStep::Kind::kVector) {
    const auto& items = *reinterpret_cast<const std::vector<char>*>(value);
    return {.data = items.data(), .size = items.size(), .readable = items.capacity()};
  }
  if (kind == FillStep::Kind::kRVec) {
    const auto& items = *reinterpret_cast<const ROOT::RVec<char>*>(value);
    return {.data = items.data(), .size = items.size() * itemSize};
  }
  const auto& text = *reinterpret_cast<const std::string*>(value);
  return {.data = text.data(), .size = text.size()};
}

bool IsSequence(const FillStep& step) {
  using enum FillStep::Kind;
  return step.kind == kVector || step.kind == kRVec || step.kind == kString;
}

bool IsNumber(const FillStep& step) {
  return step.kind == FillStep::Kind::kValues && step.size <= 8 && std::has_single_bit(step.size);
}

bool UsesRoot(const FillStep& step) {
  return step.kind == FillStep::Kind::kField || std::ranges::any_of(step.items, UsesRoot);
}

}  // namespace

EntryFiller::EntryFiller(const ROOT::RNTupleModel& model, const rootio::FillSettings& settings, PageBuilder& builder)
    : builder_(&builder), model_(model, settings, *this) {
  for (std::vector<Step>& steps : model_.Plan()) {
    for (Step& step : steps) Assign(values_.size(), std::move(step));
    values_.emplace_back();
  }
  // A block of rows stays in the second cache.
  mostRows_ = std::clamp<std::size_t>(128 * kKiB / std::max<std::size_t>(1, rowSize_), 8, 512);
  nextRow_ = staged_.Reserve(mostRows_ * rowSize_).data();
}

void EntryFiller::Assign(std::uint32_t value, Step step) {
  const Place place{.value = value, .offset = static_cast<std::uint32_t>(step.offset)};
  const bool isNear = place.offset == step.offset;
  const auto shift = static_cast<std::uint8_t>(std::countr_zero(step.size));
  if (isNear && IsNumber(step)) {
    numbers_.at(shift).push_back(place);
    numberColumns_.at(shift).push_back(step.column);
    rowSize_ += step.size;
    fixedSize_ += step.packedSize;
  } else if (isNear && IsSequence(step) && step.items.size() == 1 && IsNumber(step.items[0]) &&
             step.items[0].size == step.size) {
    series_.push_back({.place = place,
                       .kind = step.kind,
                       .itemShift = shift,
                       .packedSize = static_cast<std::uint8_t>(step.items[0].packedSize),
                       .offsets = step.column,
                       .items = step.items[0].column});
    fixedSize_ += step.packedSize;
  } else {
    usesRoot_ = usesRoot_ || UsesRoot(step);
    others_.emplace_back(value, std::move(step));
  }
}

void EntryFiller::Begin() {
  room_ = builder_->Room();
  if (!builder_->IsEmpty()) return;
  std::vector<std::uint32_t> alike;
  for (Series& series : series_) {
    const auto form = [&](std::uint32_t column) {
      return std::pair(builder_->Coding(column).bits, builder_->Coding(column).transform);
    };
    series.shares = !alike.empty() && form(alike.back()) == form(series.offsets);
    if (!series.shares) builder_->Share(std::exchange(alike, {}));
    alike.push_back(series.offsets);
  }
  builder_->Share(alike);
}

template <std::size_t kShift>
[[gnu::always_inline]] inline char* EntryFiller::Stage(char* row) const {
  const char* const* values = values_.data();
  for (const Place place : numbers_[kShift]) {
    std::memcpy(row, values[place.value] + place.offset, 1U << kShift);
    row += 1U << kShift;
  }
  return row;
}

[[gnu::always_inline]] inline std::size_t EntryFiller::AddSeries() {
  PageBuilder& builder = *builder_;
  const char* const* values = values_.data();
  std::size_t size = 0;
  const Series* first = series_.data();  // Of those that share. Its offset is added once they all have been seen.
  std::size_t firstCount = 0;
  for (Series& series : series_) {
    const ItemBytes items =
        ItemsAt(series.kind, values[series.place.value] + series.place.offset, 1U << series.itemShift);
    const std::size_t count = items.size >> series.itemShift;
    if (!series.shares || count != firstCount) {
      if (std::exchange(series.shares, false)) builder.Part(first->offsets, series.offsets);
      if (first != &series) builder.AppendCollection(first->offsets, firstCount);
      first = &series;
      firstCount = count;
    }
    builder.Append(series.items, items.data, items.size, items.readable);
    size += count * series.packedSize;
  }
  builder.AppendCollection(first->offsets, firstCount);
  return size;
}

std::size_t EntryFiller::RunBits(const Step& step, const std::vector<bool>& bits) {
  builder_->AppendCollection(step.column, bits.size());
  std::array<bool, 256> flags;
  std::size_t size = step.packedSize;
  for (auto bit = bits.begin(); bit != bits.end();) {
    std::size_t count = 0;
    while (count < flags.size() && bit != bits.end()) flags[count++] = *bit++;
    size += Run(step.items, reinterpret_cast<const char*>(flags.data()), count, 1);
  }
  return size;
}

std::size_t EntryFiller::Run(std::span<const Step> steps, const char* first, std::size_t count, std::size_t stride) {
  std::size_t size = 0;
  if (count == 0) return size;
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::kValues) {
      if (step.size > 0) builder_->AppendStrided(step.column, first + step.offset, step.size, count, stride);
      size += count * step.packedSize;
      continue;
    }
    for (std::size_t i = 0; i < count; ++i) {
      const char* value = first + (i * stride) + step.offset;
      if (IsSequence(step)) {
        const ItemBytes items = ItemsAt(step.kind, value, step.size);
        builder_->AppendCollection(step.column, items.size / step.size);
        size += step.packedSize + Run(step.items, items.data, items.size / step.size, step.size);
      } else if (step.kind == Step::Kind::kArray) {
        size += Run(step.items, value, step.count, step.size);
      } else if (step.kind == Step::Kind::kBits) {
        size += RunBits(step, *reinterpret_cast<const std::vector<bool>*>(value));
      } else {
        size += rootio::ConnectedModel::Append(*step.field, value);
      }
    }
  }
  return size;
}

std::size_t EntryFiller::Fill(const ROOT::REntry& entry) {
  model_.Locate(entry, values_);
  if (entries_ == 0) [[unlikely]]
    Begin();
  nextRow_ = Stage<3>(Stage<2>(Stage<1>(Stage<0>(nextRow_))));
  std::size_t size = fixedSize_;
  if (!series_.empty()) size += AddSeries();
  for (const auto& [value, step] : others_) size += Run({&step, 1}, values_[value], 1, step.size);
  ++entries_;
  bytes_ += size;
  if (++rows_ == mostRows_) [[unlikely]]
    Transpose();
  if (bytes_ >= room_) [[unlikely]]
    Drain();
  return size;
}

void EntryFiller::Transpose() {
  const std::size_t rows = std::exchange(rows_, 0);
  const char* first = nextRow_ -= rows * rowSize_;
  for (std::size_t shift = 0; shift < numberColumns_.size(); ++shift) {
    for (const std::uint32_t column : numberColumns_[shift]) {
      builder_->AppendStrided(column, first, 1U << shift, rows, rowSize_);
      first += 1U << shift;
    }
  }
}

void EntryFiller::AddElements(std::uint32_t column, ByteView elements) {
  const auto as = [&]<typename T>(T /*type*/) {
    return std::span(reinterpret_cast<const T*>(elements.data()), elements.size() / sizeof(T));
  };
  if (builder_->Coding(column).holdsOffsets) {
    const std::uint64_t before = itemsBeforeRoot_.try_emplace(column, builder_->Items(column)).first->second;
    builder_->AppendEnds(column, as(std::uint64_t{}), before);
  } else if (builder_->Coding(column).holdsChoices) {
    builder_->AppendChoices(column, as(VariantChoice{}), [](VariantChoice one) { return one.tag; });
  } else {
    builder_->Append(column, elements.data(), elements.size());
  }
}

void EntryFiller::Drain() {
  if (entries_ == 0) return;
  Transpose();
  if (usesRoot_) builder_->SetStreamedTypes(model_.Flush());
  itemsBeforeRoot_.clear();
  builder_->AddEntries(std::exchange(entries_, 0), std::exchange(bytes_, 0));
}

void EntryFiller::Yield() {
  Drain();
  const Series* first = nullptr;
  for (Series& series : series_) {
    if (std::exchange(series.shares, false)) builder_->Part(first->offsets, series.offsets);
    first = &series;
  }
}

void EntryFiller::EndCluster() {
  Drain();
  builder_->EndCluster();
}

void EntryFiller::SetRepresentation(const std::string& field, std::uint16_t index) {
  model_.RequireRepresentation(field, index);
  EndCluster();
  model_.SetRepresentation(field, index);
}

}  // namespace sheaf

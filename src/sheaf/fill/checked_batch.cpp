#include "sheaf/fill/checked_batch.hpp"

#include <algorithm>
#include <map>

#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

using Kind = FieldShape::Kind;

template <typename Use>
auto WithOffsets(const Batch::Array& array, const Use& use) {
  const auto as = [&]<typename T>(T /*type*/) { return use(std::span(static_cast<const T*>(array.data), array.size)); };
  if (array.type == "std::uint64_t") return as(std::uint64_t{});
  if (array.type == "std::int64_t") return as(std::int64_t{});
  if (array.type == "std::uint32_t") return as(std::uint32_t{});
  if (array.type == "std::int32_t") return as(std::int32_t{});
  throw UsageError(
      Format("the offsets of '{}' are {}; they must be integers of 32 or 64 bits", array.field, array.type));
}

void CheckOrder(const Batch::Array& array, std::uint64_t first, std::uint64_t last) {
  WithOffsets(array, [&](auto offsets) {
    unsigned falls = std::cmp_less(offsets[first], 0) ? 1 : 0;
    for (std::uint64_t i = first; i < last; ++i) falls |= static_cast<unsigned>(offsets[i + 1] < offsets[i]);
    if (falls != 0) throw UsageError(Format("the offsets of '{}' fall or are negative", array.field));
  });
}

void CheckOptionals(const Batch::Array& array, std::uint64_t first, std::uint64_t last) {
  WithOffsets(array, [&](auto offsets) {
    unsigned leaps = 0;
    for (std::uint64_t i = first; i < last; ++i) leaps |= static_cast<unsigned>(offsets[i + 1] - offsets[i] > 1);
    if (leaps != 0) throw UsageError(Format("'{}' is optional, and its offsets rise by more than 1", array.field));
  });
}

std::span<const std::uint8_t> AlternativesOf(const Batch::Array& array) {
  return {static_cast<const std::uint8_t*>(array.data), array.size};
}

}  // namespace

template <typename Visit>
void CheckedBatch::Walk(const FieldShape& field, Range range, const Visit& visit) const {
  if (field.kind == Kind::kGroup) {
    if (range.last > UINT64_MAX / field.repetitions) throw UsageError(Format("'{}' has too many items", field.name));
    range = {.first = range.first * field.repetitions, .last = range.last * field.repetitions};
  } else {
    visit(field, range);
  }
  if (field.kind == Kind::kVariant) {
    const FieldShape* alternative = field.children.data();
    for (const std::vector<std::uint64_t>& places : places_.at(field.column)) {
      const auto before = [&](std::uint64_t place) {
        return static_cast<std::uint64_t>(std::ranges::lower_bound(places, place) - places.begin());
      };
      Walk(*alternative++, {.first = before(range.first), .last = before(range.last)}, visit);
    }
    return;
  }
  if (field.kind == Kind::kCollection) {
    range = WithOffsets(*arrays_[field.column], [&](auto offsets) {
      return Range{.first = static_cast<std::uint64_t>(offsets[range.first]),
                   .last = static_cast<std::uint64_t>(offsets[range.last])};
    });
  }
  for (const FieldShape& child : field.children) Walk(child, range, visit);
}

void CheckedBatch::NotePlaces(const FieldShape& variant, std::uint64_t count) {
  auto& places = places_[variant.column];
  places.resize(variant.children.size());
  const auto alternatives = AlternativesOf(*arrays_[variant.column]);
  for (std::uint64_t i = 0; i < count; ++i) {
    if (alternatives[i] >= places.size()) {
      throw UsageError(Format("the values of '{}' choose its alternatives, and must be from 0 to {}", variant.name,
                              places.size() - 1));
    }
    places[alternatives[i]].push_back(i);
  }
}

CheckedBatch::CheckedBatch(const Batch& batch, const FieldShape& top, std::size_t columns)
    : batch_(&batch), top_(&top), arrays_(columns) {
  std::multimap<std::pair<std::string_view, bool>, const Batch::Array*> unused;
  for (const Batch::Array& array : batch.GetArrays()) unused.insert({{array.field, array.holdsOffsets}, &array});

  Walk(top, {.first = 0, .last = batch.GetEntries()}, [&](const FieldShape& field, Range range) {
    const bool isCollection = field.kind == Kind::kCollection;
    const char* what = isCollection ? "offsets" : "values";
    const auto [found, end] = unused.equal_range({field.name, isCollection});
    if (found == end) throw UsageError(Format("the batch lacks the {} of '{}'", what, field.name));
    const Batch::Array& array = *(arrays_[field.column] = found->second);
    unused.erase(found);
    if (!isCollection && array.type != field.type) {
      throw UsageError(Format("the values of '{}' are {}, and the field is {}", field.name, array.type, field.type));
    }
    const bool fits = isCollection ? array.size > range.last : array.size >= range.last;
    if (!fits || (!field.isInCollection && array.size != range.last + (isCollection ? 1 : 0))) {
      throw UsageError(
          Format("'{}' has {} {}, and needs {}", field.name, array.size, what, range.last + (isCollection ? 1 : 0)));
    }
    if (isCollection) CheckOrder(array, range.first, range.last);
    if (field.isOptional) CheckOptionals(array, range.first, range.last);
    if (field.kind == Kind::kVariant) NotePlaces(field, range.last);
  });
  if (unused.empty()) return;
  const Batch::Array& left = *unused.begin()->second;
  throw UsageError(
      Format("the batch has {} of '{}' that no field takes", left.holdsOffsets ? "offsets" : "values", left.field));
}

void CheckedBatch::AddTo(PageBuilder& builder) const {
  const auto bytesOf = [&](Range entries) {
    std::uint64_t bytes = 0;
    Walk(*top_, entries, [&](const FieldShape& field, Range range) {
      bytes += (range.last - range.first) * builder.ElementSize(field.column);
    });
    return bytes;
  };
  for (std::uint64_t first = 0; first < batch_->GetEntries();) {
    // The entries up to the one that fills the cluster.
    std::uint64_t last = batch_->GetEntries();
    for (std::uint64_t fewest = bytesOf({first, last}) > builder.Room() ? first + 1 : last; fewest < last;) {
      const std::uint64_t middle = fewest + ((last - fewest) / 2);
      if (bytesOf({first, middle}) < builder.Room()) {
        fewest = middle + 1;
      } else {
        last = middle;
      }
    }
    Walk(*top_, {first, last}, [&](const FieldShape& field, Range range) {
      const Batch::Array& array = *arrays_[field.column];
      const std::size_t count = range.last - range.first;
      if (field.kind == Kind::kCollection) {
        WithOffsets(array,
                    [&](auto offsets) { builder.AddOffsets(field.column, offsets.subspan(range.first, count + 1)); });
      } else if (field.kind == Kind::kVariant) {
        builder.AddChoices(field.column, AlternativesOf(array).subspan(range.first, count),
                           [](std::uint8_t alternative) { return alternative + 1U; });
      } else {
        const char* values = static_cast<const char*>(array.data) + (range.first * builder.ElementSize(field.column));
        builder.AddValues(field.column, values, count);
      }
    });
    builder.AddEntries(last - first);
    first = last;
  }
}

}  // namespace sheaf

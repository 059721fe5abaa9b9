#include "sheaf/write/pending_attributes.hpp"

#include <algorithm>
#include <utility>

#include "sheaf/base/format.hpp"

namespace sheaf {

void PendingAttributes::Add(const std::string& name, const Schema& schema, AttributeRow row) {
  AttributeSet& set = sets_.try_emplace(name, schema).first->second;
  if (set.rows.empty()) set.schema = schema;
  if (set.schema.header != schema.header) {
    throw UsageError(Format("this writer has given the attribute set '{}' other fields before", name));
  }
  if (followed_ == nullptr) row.number = rows_++;
  set.rows.push_back(std::move(row));
}

void PendingAttributes::Follow(const AttributeSets* sets, std::uint64_t inputEntries, std::uint64_t read,
                               std::uint64_t written) {
  followed_ = sets;
  inputEntries_ = inputEntries;
  shift_ = written - read;
}

Bytes PendingAttributes::Take(Span entries) {
  if (followed_ == nullptr) return EncodeAttributeSets(std::exchange(sets_, {}));
  const std::uint64_t first = entries.offset - shift_;
  const std::uint64_t last = first + entries.length;
  for (const auto& [name, set] : *followed_) {
    Declare(name, set.schema);
    for (const AttributeRow& row : set.rows) {
      const std::uint64_t from = std::max(first, row.first);
      const std::uint64_t to = std::min(last, row.first + row.length);
      const bool isEmptyHere = row.length == 0 && from == to && (to < last || last == inputEntries_);
      if (from < to || isEmptyHere) {
        Add(name, set.schema, {from + shift_, to - from, row.number, from - row.first, row.values});
      }
    }
  }
  return EncodeAttributeSets(std::exchange(sets_, {}));
}

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <string>

#include "sheaf/format/attribute_sets.hpp"

namespace sheaf {

/// The attributes that a writer's next record will carry.
class PendingAttributes {
 public:
  /// A set is stored even if it gets no row.
  void Declare(const std::string& name, const Schema& schema) { sets_.try_emplace(name, schema); }
  /// Throws UsageError if the set has other fields.
  void Add(const std::string& name, const Schema& schema, AttributeRow row);

  /// While an input is copied, each cluster carries its own part of the input's sets, so that it needs no other.
  /// The writer's entry `written` is the input's `read`. Null ends that.
  void Follow(const AttributeSets* sets, std::uint64_t inputEntries, std::uint64_t read, std::uint64_t written);

  /// The notes for a record with these of the writer's entries.
  Bytes Take(Span entries);

 private:
  AttributeSets sets_;
  std::uint64_t rows_ = 0;
  const AttributeSets* followed_ = nullptr;
  std::uint64_t inputEntries_ = 0;
  std::uint64_t shift_ = 0;
};

}  // namespace sheaf

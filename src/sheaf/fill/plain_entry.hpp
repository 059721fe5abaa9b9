#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sheaf/base/columns.hpp"

namespace ROOT {
class REntry;
class RNTupleModel;
}  // namespace ROOT

namespace sheaf {

/// Finds the values of entries whose fields are all numbers, vectors of numbers or strings. That takes a fraction of
/// the time in which ROOT's fields append them.
class PlainEntry {
 public:
  /// Nothing for any other model.
  static std::optional<PlainEntry> Of(const ROOT::RNTupleModel& model);

  /// In the order of the fields. Valid until the entry changes or this is called again.
  std::span<const Elements> Find(const ROOT::REntry& entry);

 private:
  using Finder = Elements (*)(const void* value);

  std::vector<Finder> finders_;
  std::vector<Elements> found_;
};

}  // namespace sheaf

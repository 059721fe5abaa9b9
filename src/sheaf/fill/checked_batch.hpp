#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sheaf/base/columns.hpp"
#include "sheaf/batch.hpp"
#include "sheaf/fill/page_builder.hpp"

namespace sheaf {

/// A batch whose arrays are known to fit a schema. Both must outlive it.
class CheckedBatch {
 public:
  /// Throws UsageError, naming the field, if they do not fit.
  CheckedBatch(const Batch& batch, const FieldShape& top, std::size_t columns);

  void AddTo(PageBuilder& builder) const;

 private:
  struct Range {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
  };

  /// Calls `visit` for each field with a column, and the range of its array that belongs to `range`.
  template <typename Visit>
  void Walk(const FieldShape& field, Range range, const Visit& visit) const;

  void NotePlaces(const FieldShape& variant, std::uint64_t count);

  const Batch* batch_;
  const FieldShape* top_;
  std::vector<const Batch::Array*> arrays_;  ///< By column.
  /// By a variant's column and alternative, the places in its array that choose it.
  std::map<std::uint32_t, std::vector<std::vector<std::uint64_t>>> places_;
};

}  // namespace sheaf

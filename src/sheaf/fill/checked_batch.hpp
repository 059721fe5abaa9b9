#pragma once

#include <cstdint>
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

  const Batch* batch_;
  const FieldShape* top_;
  std::vector<const Batch::Array*> arrays_;  ///< By column.
};

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace ROOT {
class RFieldBase;
}

namespace sheaf::rootio {

/// What to do with a part of a value in memory.
struct FillStep {
  enum class Kind : std::uint8_t {
    kValues,  ///< Copy `size` bytes to the column.
    kArray,   ///< Take the steps `items` for `count` items of `size` bytes.
    kVector,  ///< The same, and note their number in the column. So do the next two.
    kRVec,
    kString,
    kBits,   ///< A std::vector<bool>.
    kField,  ///< Leave it to ROOT's field.
  };

  Kind kind = Kind::kValues;
  std::uint32_t column = 0;
  std::size_t offset = 0;  ///< In the value, or in the item of a collection.
  std::size_t size = 0;
  std::size_t count = 0;
  std::size_t packedSize = 0;  ///< What ROOT counts for the column's share.
  ROOT::RFieldBase* field = nullptr;
  std::vector<FillStep> items;
};

/// Where a field's columns begin, and what ROOT counts for an element of the first.
struct FirstColumn {
  std::uint32_t column = 0;
  std::size_t packedSize = 0;
};
using FirstColumns = std::map<const ROOT::RFieldBase*, FirstColumn>;

/// The steps for a value of the field. Records and classes dissolve into their members.
std::vector<FillStep> PlanField(ROOT::RFieldBase& field, const FirstColumns& columns);

}  // namespace sheaf::rootio

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace sheaf {

/// What RNTuple does to a number before it splits it into byte planes.
enum class Transform : std::uint8_t { kNone, kZigzag, kDelta };

/// What a variant holds, laid out as ROOT has it in memory.
struct VariantChoice {
  std::uint64_t index = 0;  ///< Among the cluster's values of that alternative.
  std::uint32_t tag = 0;    ///< The alternative, counted from 1. With 0 it holds nothing.
};

/// How a column's elements get from memory into a page.
struct ColumnCoding {
  std::size_t elementSize = 0;  ///< In memory.
  std::size_t bits = 0;         ///< In a page.
  bool holdsOffsets = false;    ///< The 64-bit ends of collections, counted from the cluster's start.
  bool holdsChoices = false;    ///< Elements of the type VariantChoice.
  bool isSplit = false;         ///< Into as many planes as an element has bytes.
  Transform transform = Transform::kNone;
  /// ROOT's routine, unless the elements are split or stored as they are.
  std::function<void(char* to, const void* from, std::size_t elements)> pack;
};

/// A field, as far as columnar arrays can fill it.
struct FieldShape {
  enum class Kind : std::uint8_t { kNumber, kCollection, kGroup, kVariant };

  Kind kind = Kind::kGroup;  ///< A group is a record, or an array of fixed size.
  std::string name;          ///< Qualified, without "_0".
  std::string type;          ///< Of a number.
  std::uint32_t column = 0;  ///< Unless it is a group.
  std::uint64_t repetitions = 1;
  bool isInCollection = false;  ///< Or in a variant.
  bool isOptional = false;      ///< A collection of at most one item.
  std::vector<FieldShape> children;
};

struct ColumnarSchema {
  FieldShape top;
  std::vector<ColumnCoding> columns;
};

}  // namespace sheaf

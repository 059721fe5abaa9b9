#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace sheaf {

/// What RNTuple does to a number before it splits it into byte planes.
enum class Transform : std::uint8_t { kNone, kZigzag, kDelta };

/// How a column's elements get from memory into a page.
struct ColumnCoding {
  std::size_t elementSize = 0;  ///< In memory.
  std::size_t bits = 0;         ///< In a page.
  bool holdsOffsets = false;    ///< The 64-bit ends of collections, counted from the cluster's start.
  bool isSplit = false;         ///< Into as many planes as an element has bytes.
  Transform transform = Transform::kNone;
  /// ROOT's routine, unless the elements are split or stored as they are.
  std::function<void(char* to, const void* from, std::size_t elements)> pack;
};

/// A field, as far as columnar arrays can fill it.
struct FieldShape {
  enum class Kind : std::uint8_t { kNumber, kCollection, kGroup };

  Kind kind = Kind::kGroup;  ///< A group is a record, or an array of fixed size.
  std::string name;          ///< Qualified, without "_0".
  std::string type;          ///< Of a number.
  std::uint32_t column = 0;  ///< Unless it is a group.
  std::uint64_t repetitions = 1;
  bool isInCollection = false;
  std::vector<FieldShape> children;
};

struct ColumnarSchema {
  FieldShape top;
  std::vector<ColumnCoding> columns;
};

/// The values of one field in one entry.
struct Elements {
  const void* data = nullptr;
  std::size_t count = 0;
};

/// Takes what ROOT's fields have filled, before it is packed.
class ElementReceiver {
 public:
  virtual ~ElementReceiver() = default;
  virtual void AddElements(std::uint32_t column, const void* elements, std::size_t count) = 0;
  /// Ends what ROOT takes for a cluster. Returns the bytes that it is expected to take.
  virtual std::uint64_t EndElements(std::uint64_t entries) = 0;
};

}  // namespace sheaf

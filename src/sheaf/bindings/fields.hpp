#pragma once

#include <cstdint>
#include <memory>

namespace ROOT {
class RNTupleModel;
}

namespace sheaf::bindings {

/// A field, followed by its members or its item.
struct FieldEntry {
  const char* name;
  /// As RNTuple spells it; or "record"; or "list", "optional", "array" or "variant" if it holds a record.
  const char* type;
  std::uint64_t members;
  std::uint64_t size;  ///< Of an "array".
  const char* description;
  const char* precision;  ///< Of a float: empty, "half", "truncated" or "quantized".
  std::uint64_t bits;
  double low;
  double high;
};

std::unique_ptr<ROOT::RNTupleModel> ModelOf(const FieldEntry* fields, int count);

}  // namespace sheaf::bindings

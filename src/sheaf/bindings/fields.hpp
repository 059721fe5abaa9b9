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
  const char* kind;  ///< "record", "tuple", "list", "optional", "array", "variant", or else its type.
  const char* type;  ///< As RNTuple spells it; empty for a record and for all that holds one.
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

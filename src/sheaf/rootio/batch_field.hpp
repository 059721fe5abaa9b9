#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace ROOT {
class RFieldBase;
}

namespace sheaf::rootio {

struct BatchFieldShape {
  enum class Kind : std::uint8_t { kRecord, kCollection, kOptional, kArray, kVariant };

  Kind kind = Kind::kRecord;
  std::string type;  ///< As RNTuple spells it; empty for an untyped record and for all that holds one.
  std::size_t repetitions = 0;
};

/// A field with others in it that is only described, so batches can fill it and entries cannot. ROOT's own have no
/// untyped arrays or variants, and load the interpreter for a tuple.
std::unique_ptr<ROOT::RFieldBase> MakeBatchField(const std::string& name, const BatchFieldShape& shape,
                                                 std::vector<std::unique_ptr<ROOT::RFieldBase>> children);

}  // namespace sheaf::rootio

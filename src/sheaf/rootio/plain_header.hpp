#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sheaf/base/bytes.hpp"

namespace sheaf::rootio {

/// A number in memory and in a page.
struct NumberType {
  enum class Kind : std::uint8_t { kBool, kSigned, kUnsigned, kReal };

  Kind kind = Kind::kSigned;
  std::size_t size = 4;  ///< In memory.
  /// If not 0, a real is stored with only so many bits: as equal steps from `min` to `max` if they differ, and else
  /// as the start of a float.
  std::size_t bits = 0;
  double min = 0;
  double max = 0;
};

/// A field that ROOT reads without any dictionary.
struct PlainField {
  enum class Kind : std::uint8_t { kNumber, kString, kBitset, kArray, kVector, kRVec, kOptional, kPair, kRecord };

  /// Empty for a record, and for whatever holds one. RNTuple has no arrays of those.
  std::string TypeName() const;

  Kind kind = Kind::kRecord;
  std::string name;
  std::string description;
  NumberType number;
  std::size_t repetitions = 0;  ///< Of an array or a bitset.
  std::vector<PlainField> children;
  std::size_t column = 0;  ///< For its maker's own use.
};

/// A header with the members of `top`, encoded as ROOT would by default. Columns are numbered depth-first.
Bytes MakePlainHeader(const std::string& name, const PlainField& top, bool isCompressed);

}  // namespace sheaf::rootio

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sheaf/base/bytes.hpp"

namespace sheaf::rootio {

/// A column type, taken apart.
struct Encoding {
  enum class Kind : std::uint8_t {
    kOffsets,
    kChoices,
    kBit,
    kByte,
    kChar,
    kSigned,
    kUnsigned,
    kReal,
    kTruncated,
    kQuantised,
  };

  Kind kind = Kind::kByte;
  std::uint16_t bits = 8;
  bool isSplit = false;
  std::optional<std::pair<double, double>> range = std::nullopt;

  bool operator==(const Encoding&) const = default;
  bool IsInteger() const { return kind >= Kind::kBit && kind <= Kind::kUnsigned; }
  bool IsReal() const { return kind >= Kind::kReal; }
  /// The same values, split into byte planes or not, as far as RNTuple has such a type.
  Encoding WithSplit(bool wanted) const;
  /// ROOT's name for it, with its width and range where they are free.
  std::string Describe() const;
};

struct TreeColumn {
  Encoding encoding;
  std::uint32_t id = 0;  ///< Of the physical column with its pages.
};
using Representation = std::vector<TreeColumn>;

/// A field of a header with all below it, in a form that can be changed. The top is a record without a type.
struct FieldTree {
  enum class Structure : std::uint8_t { kPlain, kCollection, kRecord, kVariant, kStreamer };

  std::string name;
  std::string description;
  std::string type;
  std::string alias;
  Structure structure = Structure::kRecord;
  std::uint64_t repetitions = 0;
  std::uint32_t fieldVersion = 0;
  std::uint32_t typeVersion = 0;
  std::optional<std::uint32_t> checksum;
  bool isSoA = false;
  std::string source;              ///< The qualified name of the field that it is projected from, if any.
  std::optional<double> constant;  ///< The value of every entry, for a field that no pages stand behind.
  std::vector<Representation> representations;
  std::vector<FieldTree> children;
};

FieldTree DecodeFieldTree(ByteView header);
/// Numbers the columns anew. Projected fields come last, and take the encodings of their sources.
Bytes EncodeFieldTree(const FieldTree& top);

/// Converts between the pages of a column and elements in memory.
struct PageCodec {
  std::size_t elementSize = 0;
  std::function<void(char* elements, const char* packed, std::size_t count)> unpack;
  std::function<void(char* packed, const void* elements, std::size_t count)> pack;
};

/// For pages of `stored`, with the elements that belong to `inMemory`. Offsets have 64 bits there, and choices are
/// VariantChoice. If both are the same, unpacking and packing again changes no bit.
PageCodec MakePageCodec(const Encoding& stored, const Encoding& inMemory);

}  // namespace sheaf::rootio

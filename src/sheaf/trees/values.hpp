#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "sheaf/rootio/plain_header.hpp"
#include "sheaf/trees/column.hpp"
#include "sheaf/trees/cursor.hpp"

namespace sheaf::trees {

using rootio::PlainField;
/// Appends so many values that follow each other to their columns.
using Read = std::function<void(Cursor& in, std::size_t count)>;

/// A field, and how to fill it.
struct Value {
  PlainField field;
  Read read;
  std::size_t storedSize = 0;  ///< If all values have one.
};

/// Reads records whose members follow each other, with nothing around them.
Read InTurn(std::vector<Read> members);
/// The code of a C++ number type, such as "unsigned int" or "Float_t".
std::optional<int> CodeOfNumber(ByteView typeName);
/// With underscores for whatever RNTuple forbids in a name.
std::string FieldNameOf(std::string name);
/// `name` with underscores appended until `isFree` takes it. Throws if that takes too many.
std::string FreeName(std::string name, const std::function<bool(const std::string&)>& isFree);
/// A member that has the name already, such as a base class's, gets an underscore appended.
void AddMember(PlainField& record, const std::string& name, PlainField member);

/// Makes the values that need no streamer info, and owns their columns. PlainField::column is an index into those.
class Values {
 public:
  /// `range` is what the brackets hold after a Float16_t or a Double32_t, such as "0,pi,12".
  Value Number(int code, ByteView range = {});
  /// With a length like a TString's, or else of 32 bits.
  Value String(bool isLikeTString = true);
  Value Bitset(std::size_t bits);
  /// Records give vectors of that length.
  Value Array(Value item, const std::vector<std::size_t>& dimensions);
  /// A length of 32 bits, and the items.
  Value Sequence(Value item, PlainField::Kind kind = PlainField::Kind::kVector);
  /// A collection that the caller fills.
  PlainField Collection(PlainField item, PlainField::Kind kind = PlainField::Kind::kVector);

  Column& ColumnOf(const PlainField& field) { return columns_.at(field.column); }
  /// Throws unless the field can count an array.
  const Column& CounterOf(const PlainField& field);
  std::deque<Column>& Columns() { return columns_; }

 private:
  PlainField Make(PlainField::Kind kind, std::size_t elementSize);
  Value Plain(rootio::NumberType::Kind kind, std::size_t size);
  template <typename Real>
  Value Packed(ByteView range);
  template <typename Real>
  Value Stepped(double min, double max, int bits);

  std::deque<Column> columns_;
};

/// What the first of `groups` pairs of brackets in `title` holds that has a comma.
ByteView FindRange(ByteView title, int groups);

}  // namespace sheaf::trees

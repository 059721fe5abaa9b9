#include "sheaf/trees/values.hpp"

#include <cmath>
#include <map>
#include <numbers>
#include <ranges>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/trees/streamer_info.hpp"

namespace sheaf::trees {
namespace {

using NumberKind = rootio::NumberType::Kind;

/// ROOT takes whatever number the text starts with, and knows a few multiples of pi.
double ParseBound(ByteView spelled) {
  std::string text = Normalize(spelled);
  std::erase(text, ' ');
  const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
  if (!has("pi")) return std::strtod(text.c_str(), nullptr);
  double bound = std::numbers::pi;
  if (has("2pi") || has("2*pi") || has("twopi")) {
    bound *= 2;
  } else if (has("pi/2")) {
    bound /= 2;
  } else if (has("pi/4")) {
    bound /= 4;
  }
  return has("-") ? -bound : bound;
}

/// A float of which the exponent, some bits of the mantissa and the sign are stored.
float ReadTruncated(Cursor& in, unsigned bits) {
  const std::uint32_t exponent = in.Get<std::uint8_t>();
  const std::uint32_t rest = in.Get<std::uint16_t>();
  const std::uint32_t sign = 1U << (bits + 1);
  const auto value = std::bit_cast<float>((exponent << 23U) | ((rest & (sign - 1)) << (23 - bits)));
  return (rest & sign) != 0 ? -value : value;
}

}  // namespace

std::optional<int> CodeOfNumber(ByteView typeName) {
  using namespace code;
  static const std::map<ByteView, int> kCodes{{"bool", kBool},
                                              {"Bool_t", kBool},
                                              {"char", kChar},
                                              {"signed char", kChar},
                                              {"Char_t", kChar},
                                              {"int8_t", kChar},
                                              {"unsigned char", kUChar},
                                              {"UChar_t", kUChar},
                                              {"uint8_t", kUChar},
                                              {"byte", kUChar},
                                              {"short", kShort},
                                              {"Short_t", kShort},
                                              {"int16_t", kShort},
                                              {"unsigned short", kUShort},
                                              {"UShort_t", kUShort},
                                              {"uint16_t", kUShort},
                                              {"int", kInt},
                                              {"Int_t", kInt},
                                              {"int32_t", kInt},
                                              {"unsigned int", kUInt},
                                              {"unsigned", kUInt},
                                              {"UInt_t", kUInt},
                                              {"uint32_t", kUInt},
                                              {"long", kLong},
                                              {"Long_t", kLong},
                                              {"long long", kLong},
                                              {"Long64_t", kLong},
                                              {"int64_t", kLong},
                                              {"unsigned long", kULong},
                                              {"ULong_t", kULong},
                                              {"unsigned long long", kULong},
                                              {"ULong64_t", kULong},
                                              {"uint64_t", kULong},
                                              {"size_t", kULong},
                                              {"float", kFloat},
                                              {"Float_t", kFloat},
                                              {"double", kDouble},
                                              {"Double_t", kDouble},
                                              {"Float16_t", kFloat16},
                                              {"Double32_t", kDouble32}};
  const auto found = kCodes.find(typeName);
  return found == kCodes.end() ? std::nullopt : std::optional(found->second);
}

std::string FieldNameOf(std::string name) {
  // A last dot only asks ROOT to prefix the names of a branch's members.
  if (name.ends_with('.')) name.pop_back();
  std::ranges::replace_if(name, [](char letter) { return std::iscntrl(static_cast<unsigned char>(letter)) != 0; }, '_');
  return name.empty() ? "_" : ToFieldName(name);
}

std::string FreeName(std::string name, const std::function<bool(const std::string&)>& isFree) {
  constexpr int kMostNamesakes = 100;
  for (int tried = 0; !isFree(name); name += '_') {
    if (++tried == kMostNamesakes) throw Error(Format("{} of its branches or members share a name", kMostNamesakes));
  }
  return name;
}

void AddMember(PlainField& record, const std::string& name, PlainField member) {
  constexpr std::size_t kMostMembers = 20'000;
  if (record.children.size() == kMostMembers) throw Error(Format("it has more than {} members", kMostMembers));
  member.name = FieldNameOf(name);
  const auto named = [&](const std::string& wanted) {
    return std::ranges::find(record.children, wanted, &PlainField::name);
  };
  if (const auto hidden = named(member.name); hidden != record.children.end()) {
    hidden->name = FreeName(member.name, [&](const std::string& one) { return named(one) == record.children.end(); });
  }
  record.children.push_back(std::move(member));
}

Read InTurn(std::vector<Read> members) {
  return [members = std::move(members)](Cursor& in, std::size_t count) {
    for (; count > 0; --count) {
      const std::size_t left = in.Left();
      for (const Read& member : members) member(in, 1);
      if (count > 1 && in.Left() == left) Cursor::ThrowMisfit();  // Or nothing would limit the count.
    }
  };
}

ByteView FindRange(ByteView title, int groups) {
  for (; groups > 0; --groups) {
    const std::size_t open = title.find('[');
    const std::size_t close = title.find(']', open);
    if (close == ByteView::npos) break;
    const ByteView inside = title.substr(open + 1, close - open - 1);
    if (inside.find(',') != ByteView::npos) return inside;
    title.remove_prefix(close);
  }
  return {};
}

PlainField Values::Make(PlainField::Kind kind, std::size_t elementSize) {
  constexpr std::size_t kMostColumns = 100'000;
  if (columns_.size() >= kMostColumns) throw Error(Format("it would have more than {} columns", kMostColumns));
  columns_.emplace_back(elementSize);
  return {.kind = kind, .column = columns_.size() - 1};
}

Value Values::Plain(NumberKind kind, std::size_t size) {
  Value value{.field = Make(PlainField::Kind::kNumber, size), .storedSize = size};
  value.field.number = {.kind = kind, .size = size};
  Column* column = &ColumnOf(value.field);
  if (kind != NumberKind::kBool) {
    value.read = [column, size](Cursor& in, std::size_t count) { column->AddBigEndian(in.Take(count, size)); };
    return value;
  }
  value.read = [column](Cursor& in, std::size_t count) {
    const ByteView flags = in.Take(count);
    std::ranges::transform(flags, column->Extend(count), [](char flag) { return static_cast<char>(flag != 0); });
  };
  return value;
}

template <typename Real>
Value Values::Stepped(double min, double max, int bits) {
  const double steps = bits < 32 ? std::ldexp(1, bits) : std::ldexp(1, bits) - 1;
  const double factor = steps / (max - min);
  // A tree has one value more than its bits hold. So one bit is added, and the range grows with the same steps.
  const int kept = std::min(bits + 1, 32);
  const double end = min + ((std::ldexp(1, kept) - 1) / factor);
  // uproot reads such a column as floats, which must tell the steps apart.
  const double largest = std::max(std::abs(min), std::abs(end));
  const bool fits = largest < std::numeric_limits<float>::max() && min < end &&
                    (sizeof(Real) == sizeof(float) || largest * factor <= std::ldexp(1, 23));
  Value value = Plain(NumberKind::kReal, fits ? 4 : sizeof(Real));
  Column* column = &ColumnOf(value.field);
  value.storedSize = 4;
  if (fits) {
    value.field.number = {.kind = NumberKind::kReal,
                          .size = sizeof(Real),
                          .bits = static_cast<std::size_t>(kept),
                          .min = min,
                          .max = end};
  }
  value.read = [=](Cursor& in, std::size_t count) {
    for (; count > 0; --count) {
      const auto step = in.Get<std::uint32_t>();
      if (step > steps) throw Error("a number lies outside its range");
      fits ? column->Add(step) : column->Add(static_cast<Real>((step / factor) + min));
    }
  };
  return value;
}

template <typename Real>
Value Values::Packed(ByteView range) {
  constexpr int kMostMantissaBits = 14;
  std::vector<ByteView> parts;
  for (const auto part : std::views::split(range, ',')) parts.emplace_back(part.begin(), part.end());
  parts.resize(3);
  const double min = ParseBound(parts[0]);
  const double max = ParseBound(parts[1]);
  const double asked = ParseBound(parts[2]);
  const int bits = asked >= 2 && asked < 33 ? static_cast<int>(asked) : 32;
  if (min < max) return Stepped<Real>(min, max, bits);

  // Without a range, ROOT keeps the number of bits in the lower bound.
  const double given = bits <= kMostMantissaBits ? bits : std::trunc(min);
  if (given < 0 || given > kMostMantissaBits || std::isnan(given)) throw Error(Format("[{}] is no range", range));
  const unsigned mantissa = given == 0 && sizeof(Real) == sizeof(float) ? 12 : static_cast<unsigned>(given);
  Value value = Plain(NumberKind::kReal, sizeof(Real));
  value.field.number.bits = mantissa == 0 ? 32 : 9 + mantissa;
  value.storedSize = mantissa == 0 ? 4 : 3;
  value.read = [column = &ColumnOf(value.field), mantissa](Cursor& in, std::size_t count) {
    for (; count > 0; --count) column->Add<Real>(mantissa == 0 ? in.Get<float>() : ReadTruncated(in, mantissa));
  };
  return value;
}

Value Values::Number(int code, ByteView range) {
  switch (code) {
    case code::kBool: return Plain(NumberKind::kBool, 1);
    case code::kChar:
    case code::kLegacyChar: return Plain(NumberKind::kSigned, 1);
    case code::kShort: return Plain(NumberKind::kSigned, 2);
    case code::kInt:
    case code::kCounter: return Plain(NumberKind::kSigned, 4);
    case code::kLong:
    case code::kLong64: return Plain(NumberKind::kSigned, 8);
    case code::kUChar: return Plain(NumberKind::kUnsigned, 1);
    case code::kUShort: return Plain(NumberKind::kUnsigned, 2);
    case code::kUInt: return Plain(NumberKind::kUnsigned, 4);
    case code::kULong:
    case code::kULong64: return Plain(NumberKind::kUnsigned, 8);
    case code::kFloat: return Plain(NumberKind::kReal, 4);
    case code::kDouble: return Plain(NumberKind::kReal, 8);
    case code::kFloat16: return Packed<float>(range);
    case code::kDouble32: return Packed<double>(range);
    case code::kBits: {
      const PlainField field = Plain(NumberKind::kUnsigned, 4).field;
      return {.field = field, .read = [column = &ColumnOf(field)](Cursor& in, std::size_t count) {
                for (; count > 0; --count) column->Add(in.ReadBits());
              }};
    }
    default: throw Error(Format("numbers of type {} are not known", code));
  }
}

Value Values::String(bool isLikeTString) {
  const PlainField field = Make(PlainField::Kind::kString, sizeof(std::uint64_t));
  Column* sizes = &ColumnOf(field);
  Column* letters = &ColumnOf(Make(PlainField::Kind::kNumber, 1));
  return {.field = field, .read = [=](Cursor& in, std::size_t count) {
            for (; count > 0; --count) {
              const ByteView text = isLikeTString ? in.String() : in.Take(in.Count());
              letters->AddBigEndian(text);
              sizes->AddCollection(text.size());
            }
          }};
}

Value Values::Bitset(std::size_t bits) {
  const Value flags = Number(code::kBool);
  return {.field = {.kind = PlainField::Kind::kBitset, .repetitions = bits, .column = flags.field.column},
          .read = [bits, read = flags.read](Cursor& in, std::size_t count) {
            for (; count > 0; --count) {
              if (const std::size_t stored = in.Count(); stored != bits) {
                throw Error(Format("a bitset of {} bits was stored with {}", bits, stored));
              }
              read(in, bits);
            }
          }};
}

Value Values::Array(Value item, const std::vector<std::size_t>& dimensions) {
  for (const std::size_t length : dimensions | std::views::reverse) {
    Column* sizes = nullptr;
    if (item.field.TypeName().empty()) {
      item.field = Collection(std::move(item.field));
      sizes = &ColumnOf(item.field);
    } else {
      item.field = {.kind = PlainField::Kind::kArray, .repetitions = length, .children = {std::move(item.field)}};
    }
    item.storedSize *= length;
    item.read = [sizes, length, read = std::move(item.read)](Cursor& in, std::size_t count) {
      if (count > std::numeric_limits<std::uint32_t>::max() / length) Cursor::ThrowPastEnd();
      read(in, count * length);
      for (; sizes != nullptr && count > 0; --count) sizes->AddCollection(length);
    };
  }
  return item;
}

PlainField Values::Collection(PlainField item, PlainField::Kind kind) {
  PlainField field = Make(kind, sizeof(std::uint64_t));
  field.children.push_back(std::move(item));
  return field;
}

Value Values::Sequence(Value item, PlainField::Kind kind) {
  Value value{.field = Collection(std::move(item.field), kind)};
  value.read = [sizes = &ColumnOf(value.field), read = std::move(item.read)](Cursor& in, std::size_t count) {
    for (; count > 0; --count) {
      const std::size_t items = in.Count();
      if (items > in.Left()) Cursor::ThrowPastEnd();
      read(in, items);
      sizes->AddCollection(items);
    }
  };
  return value;
}

const Column& Values::CounterOf(const PlainField& field) {
  if (field.kind != PlainField::Kind::kNumber || field.number.kind == NumberKind::kReal) {
    throw Error(Format("'{}' counts an array, and is no integer", field.name));
  }
  return ColumnOf(field);
}

}  // namespace sheaf::trees

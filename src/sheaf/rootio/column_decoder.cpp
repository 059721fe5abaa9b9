#include "sheaf/rootio/column_decoder.hpp"

#include <ROOT/RColumnElementBase.hxx>
#include <ROOT/RNTupleDescriptor.hxx>
#include <bit>
#include <cstring>
#include <memory>
#include <type_traits>

#include "sheaf/base/buffer.hpp"

namespace sheaf::rootio {
namespace {

using ROOT::Internal::RColumnElementBase;
using ROOT::Internal::RColumnSwitch;

template <typename T>
void Widen(const char* memory, std::size_t elements, std::uint64_t* words) {
  const auto* values = reinterpret_cast<const T*>(memory);
  for (std::size_t i = 0; i < elements; ++i) {
    if constexpr (std::is_same_v<T, RColumnSwitch>) {
      words[2 * i] = values[i].GetIndex();
      words[(2 * i) + 1] = values[i].GetTag();
    } else if constexpr (std::is_floating_point_v<T>) {
      words[i] = std::bit_cast<std::uint64_t>(static_cast<double>(values[i]));
    } else {
      words[i] = static_cast<std::uint64_t>(static_cast<std::int64_t>(values[i]));
    }
  }
}

/// By the type that ROOT unpacks the column to when no field asks for another.
auto WidenerFor(const RColumnElementBase& element) {
  const std::type_index type = element.GetIdentifier().fInMemoryType;
  if (type == typeid(float)) return &Widen<float>;
  if (type == typeid(double)) return &Widen<double>;
  if (type == typeid(RColumnSwitch)) return &Widen<RColumnSwitch>;
  if (type == typeid(std::int8_t)) return &Widen<std::int8_t>;
  if (type == typeid(std::int16_t)) return &Widen<std::int16_t>;
  if (type == typeid(std::int32_t)) return &Widen<std::int32_t>;
  switch (element.GetSize()) {
    case 1: return &Widen<std::uint8_t>;
    case 2: return &Widen<std::uint16_t>;
    case 4: return &Widen<std::uint32_t>;
    default: return &Widen<std::uint64_t>;
  }
}

}  // namespace

ColumnDecoder MakeColumnDecoder(const ROOT::RColumnDescriptor& column) {
  if (column.GetType() == ROOT::ENTupleColumnType::kUnknown) throw Error("a column type is unknown to this ROOT");
  const std::shared_ptr<RColumnElementBase> element = RColumnElementBase::Generate(column.GetType());
  element->SetBitsOnStorage(column.GetBitsOnStorage());
  if (const auto range = column.GetValueRange()) element->SetValueRange(range->fMin, range->fMax);

  return [element, widen = WidenerFor(*element)](ByteView packed, std::size_t elements, std::uint64_t* words) {
    thread_local Buffer scratch;
    const std::span<char> memory = scratch.Reserve(elements * element->GetSize());
    if (packed.empty()) {
      std::memset(memory.data(), 0, memory.size());
    } else if (element->IsMappable()) {  // Stored as it is in memory. ROOT's Unpack must not be called for these.
      packed.copy(memory.data(), memory.size());
    } else {
      element->Unpack(memory.data(), packed.data(), elements);
    }
    widen(memory.data(), elements, words);
  };
}

}  // namespace sheaf::rootio

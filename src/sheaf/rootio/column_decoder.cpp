// The loops are plain, and written so that the compiler vectorises them. They are compiled once for each processor.
#include "sheaf/rootio/column_decoder.hpp"

#include <ROOT/RColumnElementBase.hxx>
#include <ROOT/RNTupleDescriptor.hxx>
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <type_traits>

namespace sheaf::rootio {
namespace {

using ROOT::Internal::RColumnElementBase;

template <typename T, bool kIsZigzag>
[[gnu::always_inline]] inline void Widen(const char* __restrict memory, std::size_t count,
                                         std::uint64_t* __restrict words) {
  for (std::size_t i = 0; i < count; ++i) {
    T value{};
    std::memcpy(&value, memory + (i * sizeof(T)), sizeof(T));
    if constexpr (std::is_floating_point_v<T>) {
      words[i] = std::bit_cast<std::uint64_t>(static_cast<double>(value));
    } else if constexpr (kIsZigzag) {
      const std::uint64_t word = value;
      words[i] = (word >> 1U) ^ (0 - (word & 1U));
    } else {
      words[i] = static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
    }
  }
}

template <typename T>
struct PlainElements {
  [[gnu::always_inline]] static void Read(const char* page, std::size_t /*elements*/, std::size_t first,
                                          std::size_t count, std::uint64_t* words) {
    Widen<T, false>(page + (first * sizeof(T)), count, words);
  }
};

template <typename T, bool kIsZigzag = false>
struct SplitElements {
  [[gnu::always_inline]] static void Read(const char* page, std::size_t elements, std::size_t first, std::size_t count,
                                          std::uint64_t* words) {
    constexpr std::size_t kAtOnce = 512;
    std::array<char, kAtOnce * sizeof(T)> joined;  // NOLINT(*-member-init): it is written before it is read.
    for (std::size_t done = 0; done < count; done += kAtOnce) {
      const std::size_t size = std::min(kAtOnce, count - done);
      const char* from = page + first + done;
      for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t plane = 0; plane < sizeof(T); ++plane) {
          joined[(i * sizeof(T)) + plane] = from[(plane * elements) + i];
        }
      }
      Widen<T, kIsZigzag>(joined.data(), size, words + done);
    }
  }
};

struct BitElements {
  [[gnu::always_inline]] static void Read(const char* __restrict page, std::size_t /*elements*/, std::size_t first,
                                          std::size_t count, std::uint64_t* __restrict words) {
    const auto bitsFrom = [&](std::size_t at) {
      return std::uint64_t{static_cast<unsigned char>(page[at / 8])} >> (at % 8);
    };
    std::size_t i = 0;
    for (; i < count && (first + i) % 8 != 0; ++i) words[i] = bitsFrom(first + i) & 1U;
    for (; i + 64 <= count; i += 64) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, page + ((first + i) / 8), sizeof(bits));
      for (std::uint64_t bit = 0; bit < 64; ++bit) words[i + bit] = (bits >> bit) & 1U;
    }
    for (; i < count; ++i) words[i] = bitsFrom(first + i) & 1U;
  }
};

struct SwitchElements {
  [[gnu::always_inline]] static void Read(const char* page, std::size_t /*elements*/, std::size_t first,
                                          std::size_t count, std::uint64_t* words) {
    constexpr std::size_t kSize = 12;
    for (std::size_t i = 0; i < count; ++i) {
      Widen<std::uint64_t, false>(page + ((first + i) * kSize), 1, &words[2 * i]);
      Widen<std::uint32_t, false>(page + ((first + i) * kSize) + 8, 1, &words[(2 * i) + 1]);
    }
  }
};

#ifdef __x86_64__
template <typename Encoding>
[[gnu::target("avx2")]] void ReadWithAvx2(const char* page, std::size_t elements, std::size_t first, std::size_t count,
                                          std::uint64_t* words) {
  Encoding::Read(page, elements, first, count, words);
}
#endif

template <typename Encoding>
ElementReader::Kernel KernelOf() {
  static_assert(std::endian::native == std::endian::little);
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return ReadWithAvx2<Encoding>;
#endif
  return Encoding::Read;
}

/// Null for reals of fewer bits.
ElementReader::Kernel KernelFor(ROOT::ENTupleColumnType type) {
  using enum ROOT::ENTupleColumnType;
  switch (type) {
    case kBit: return KernelOf<BitElements>();
    case kSwitch: return KernelOf<SwitchElements>();
    case kByte:
    case kChar:
    case kUInt8: return KernelOf<PlainElements<std::uint8_t>>();
    case kInt8: return KernelOf<PlainElements<std::int8_t>>();
    case kUInt16: return KernelOf<PlainElements<std::uint16_t>>();
    case kInt16: return KernelOf<PlainElements<std::int16_t>>();
    case kIndex32:
    case kUInt32: return KernelOf<PlainElements<std::uint32_t>>();
    case kInt32: return KernelOf<PlainElements<std::int32_t>>();
    case kReal32: return KernelOf<PlainElements<float>>();
    case kIndex64:
    case kInt64:
    case kUInt64:
    case kReal64: return KernelOf<PlainElements<std::uint64_t>>();
    case kSplitUInt16: return KernelOf<SplitElements<std::uint16_t>>();
    case kSplitInt16: return KernelOf<SplitElements<std::uint16_t, true>>();
    case kSplitIndex32:
    case kSplitUInt32: return KernelOf<SplitElements<std::uint32_t>>();
    case kSplitInt32: return KernelOf<SplitElements<std::uint32_t, true>>();
    case kSplitReal32: return KernelOf<SplitElements<float>>();
    case kSplitIndex64:
    case kSplitUInt64:
    case kSplitReal64: return KernelOf<SplitElements<std::uint64_t>>();
    case kSplitInt64: return KernelOf<SplitElements<std::uint64_t, true>>();
    default: return nullptr;
  }
}

}  // namespace

ElementReader::ElementReader(const ROOT::RColumnDescriptor& column) {
  using enum ROOT::ENTupleColumnType;
  const ROOT::ENTupleColumnType type = column.GetType();
  if (type == kUnknown) throw Error("a column type is unknown to this ROOT");
  std::unique_ptr<RColumnElementBase> element = RColumnElementBase::Generate(type);
  element->SetBitsOnStorage(column.GetBitsOnStorage());  // Throws unless the type can have so many.
  if (const auto range = column.GetValueRange()) element->SetValueRange(range->fMin, range->fMax);
  wordsPerElement_ = type == kSwitch ? 2 : 1;
  holdsDifferences_ = type == kSplitIndex32 || type == kSplitIndex64;
  kernel_ = KernelFor(type);
  if (kernel_ != nullptr) return;
  const std::type_index unpacked = element->GetIdentifier().fInMemoryType;
  if (unpacked != typeid(float) && unpacked != typeid(double)) throw Error("a column type is unknown to sheaf");
  kernel_ = KernelFor(unpacked == typeid(float) ? kReal32 : kReal64);
  unpacker_ = std::move(element);
}

void ElementReader::Start(ByteView packed, std::size_t elements, Buffer& scratch) {
  page_ = packed.empty() ? nullptr : packed.data();
  elements_ = elements;
  next_ = 0;
  sum_ = 0;
  if (page_ == nullptr || !unpacker_) return;
  char* memory = scratch.Reserve(elements * unpacker_->GetSize()).data();
  unpacker_->Unpack(memory, page_, elements);
  page_ = memory;
}

void ElementReader::Next(std::size_t count, std::uint64_t* words) {
  const std::size_t first = std::exchange(next_, next_ + count);
  if (page_ == nullptr) {
    std::fill_n(words, count * wordsPerElement_, 0);
    return;
  }
  kernel_(page_, elements_, first, count, words);
  if (!holdsDifferences_) return;
  std::uint64_t sum = sum_;
  for (std::size_t i = 0; i < count; ++i) words[i] = sum += words[i];
  sum_ = sum;
}

ColumnDecoder MakeColumnDecoder(const ROOT::RColumnDescriptor& column) {
  return [model = ElementReader(column)](ByteView packed, std::size_t elements, std::uint64_t* words) {
    thread_local Buffer scratch;
    ElementReader reader = model;
    reader.Start(packed, elements, scratch);
    reader.Next(elements, words);
  };
}

}  // namespace sheaf::rootio

#include "sheaf/trees/column.hpp"

#include "sheaf/trees/cursor.hpp"

namespace sheaf::trees {
namespace {

template <typename T>
[[gnu::always_inline]] inline void SwapEach(ByteView from, char* __restrict to) {
  for (std::size_t i = 0; i < from.size() / sizeof(T); ++i) {
    const T value = LoadBigEndian<T>(from.data() + (i * sizeof(T)));
    std::memcpy(to + (i * sizeof(T)), &value, sizeof(T));
  }
}

[[gnu::always_inline]] inline void Swap(std::size_t size, ByteView from, char* to) {
  switch (size) {
    case 2: SwapEach<std::uint16_t>(from, to); break;
    case 4: SwapEach<std::uint32_t>(from, to); break;
    case 8: SwapEach<std::uint64_t>(from, to); break;
    default: from.copy(to, from.size());
  }
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void SwapWithAvx2(std::size_t size, ByteView from, char* to) { Swap(size, from, to); }
#endif

}  // namespace

void Column::AddBigEndian(ByteView elements) {
  if (elements.empty()) return;
  if (elements.size() > capacity_ - size_) Grow(size_ + elements.size());
  char* to = memory_.get() + std::exchange(size_, size_ + elements.size());
#ifdef __x86_64__
  if (elements.size() >= 64 && __builtin_cpu_supports("avx2")) {
    SwapWithAvx2(elementSize_, elements, to);
    return;
  }
#endif
  Swap(elementSize_, elements, to);
}

std::size_t Column::LengthAt(std::size_t index) const {
  if (index >= Count()) throw Error("an array has no counter");
  const auto at = [&]<typename T>(T value) -> std::int64_t {
    std::memcpy(&value, &memory_[index * sizeof(T)], sizeof(T));
    return value;
  };
  std::int64_t length = 0;
  switch (elementSize_) {
    case 1: length = at(std::uint8_t{}); break;
    case 2: length = at(std::uint16_t{}); break;
    case 4: length = at(std::int32_t{}); break;
    default: length = at(std::int64_t{});
  }
  if (length < 0 || length > std::numeric_limits<std::int32_t>::max()) {
    throw Error("the counter of an array is " + std::to_string(length));
  }
  return length;
}

void Column::Grow(std::size_t needed) {
  capacity_ = std::max({needed, 2 * capacity_, std::size_t{256}});
  auto memory = std::make_unique_for_overwrite<char[]>(capacity_);  // NOLINT(modernize-avoid-c-arrays)
  std::copy_n(memory_.get(), size_, memory.get());
  memory_ = std::move(memory);
}

}  // namespace sheaf::trees

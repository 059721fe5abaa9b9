#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>

#include "sheaf/base/bytes.hpp"

namespace sheaf::trees {

/// The elements that a batch of entries gives one column.
class Column {
 public:
  explicit Column(std::size_t elementSize) : elementSize_(elementSize) {}

  std::size_t ElementSize() const { return elementSize_; }
  std::size_t Count() const { return size_ / elementSize_; }
  ByteView View() const { return {memory_.get(), size_}; }

  /// Room for so many more elements, which the caller fills.
  char* Extend(std::size_t count) {
    const std::size_t bytes = count * elementSize_;
    if (bytes > capacity_ - size_) Grow(size_ + bytes);
    return memory_.get() + std::exchange(size_, size_ + bytes);
  }
  template <typename T>
  void Add(T element) {
    std::memcpy(Extend(1), &element, sizeof(T));
  }
  void AddBigEndian(ByteView elements);
  /// An integer element as the length of an array. Throws if there is none, or if it is negative.
  std::size_t LengthAt(std::size_t index) const;

  // For a column of offsets, which starts with 0.
  std::span<const std::uint64_t> Offsets() const {
    return {reinterpret_cast<const std::uint64_t*>(memory_.get()), size_ / sizeof(std::uint64_t)};
  }
  std::size_t Collections() const { return size_ == 0 ? 0 : Offsets().size() - 1; }
  void AddCollection(std::uint64_t items) {
    if (size_ == 0) Add<std::uint64_t>(0);
    Add(Offsets().back() + items);
  }

  void Clear() { size_ = 0; }
  void Free() { *this = Column(elementSize_); }

 private:
  void Grow(std::size_t needed);

  std::size_t elementSize_;
  std::unique_ptr<char[]> memory_;  // NOLINT(modernize-avoid-c-arrays): a vector would zero it.
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace sheaf::trees

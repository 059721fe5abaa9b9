#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string>
#include <type_traits>
#include <vector>

namespace sheaf {

/// Many entries as columnar arrays, for Writer::FillBatch. It refers to the arrays, and does not own them.
///
/// An array is named by its field, as in "jets.pt", without the "_0" that RNTuple gives the items of a collection.
/// Numbers take Values of exactly their type. A vector or string takes Offsets, one more than there are of it, and its
/// items follow under the same name: nested ones take Offsets again, from the outside in. The items of vector i are
/// [offsets[i], offsets[i + 1]), so offsets need not start at 0, and items may be left over. An optional is given as a
/// vector of no or one item. A variant takes Values of std::int8_t, the index of each one's alternative, and the values
/// of each alternative follow in their order, under "NAME._0", "NAME._1" and so on.
///
///     batch.Values("id", ids).Offsets("jets", jetOffsets).Values("jets.pt", pt).Values("jets.eta", eta);
class Batch {
 public:
  struct Array {
    std::string field;
    bool holdsOffsets = false;
    std::string type;  ///< As RNTuple spells it.
    const void* data = nullptr;
    std::size_t size = 0;
  };

  explicit Batch(std::uint64_t entries) : entries_(entries) {}

  template <std::ranges::contiguous_range Range>
    requires std::ranges::borrowed_range<Range>
  Batch& Values(std::string field, Range&& values) {
    return Add({std::move(field), false, TypeName<std::ranges::range_value_t<Range>>(), std::ranges::data(values),
                std::ranges::size(values)});
  }

  /// Integers of 32 or 64 bits.
  template <std::ranges::contiguous_range Range>
    requires std::ranges::borrowed_range<Range>
  Batch& Offsets(std::string field, Range&& offsets) {
    return Add({std::move(field), true, TypeName<std::ranges::range_value_t<Range>>(), std::ranges::data(offsets),
                std::ranges::size(offsets)});
  }

  /// For types that are known only at run time.
  Batch& Add(Array array) {
    arrays_.push_back(std::move(array));
    return *this;
  }

  std::uint64_t GetEntries() const { return entries_; }
  const std::vector<Array>& GetArrays() const { return arrays_; }

 private:
  template <typename T>
  static std::string TypeName() {
    if constexpr (std::same_as<T, bool>) return "bool";
    if constexpr (std::same_as<T, char>) return "char";
    if constexpr (std::same_as<T, std::byte>) return "std::byte";
    if constexpr (std::same_as<T, float>) return "float";
    if constexpr (std::same_as<T, double>) return "double";
    static_assert((std::is_arithmetic_v<T> || std::same_as<T, std::byte>) && sizeof(T) <= 8, "an array holds numbers");
    return (std::is_signed_v<T> ? "std::int" : "std::uint") + std::to_string(8 * sizeof(T)) + "_t";
  }

  std::uint64_t entries_;
  std::vector<Array> arrays_;
};

}  // namespace sheaf

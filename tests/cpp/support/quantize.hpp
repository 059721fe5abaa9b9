#pragma once

#include <cstddef>
#include <utility>

namespace test {

/// ROOT 6.36 and 6.40 take the arguments in different orders.
template <typename Field>
void Quantize(Field& field, std::size_t bits, std::pair<float, float> range) {
  if constexpr (requires { field.SetQuantized(bits, range); }) {
    field.SetQuantized(bits, range);
  } else {
    field.SetQuantized(range.first, range.second, bits);
  }
}

}  // namespace test

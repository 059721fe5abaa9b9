#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "sheaf/error.hpp"

namespace sheaf {

/// Names a task: a number from 0 on, or a text of 1 to 1024 bytes without control characters. Numbers sort first.
class TaskKey {
 public:
  // NOLINTBEGIN(google-explicit-constructor, hicpp-explicit-conversions): a key is written as its value.
  template <std::integral Number>
  TaskKey(Number number) : value_(static_cast<std::uint64_t>(number)) {
    if (std::cmp_less(number, 0)) throw UsageError("the key of a task cannot be negative");
  }
  TaskKey(std::string text);
  TaskKey(const char* text) : TaskKey(std::string(text)) {}
  // NOLINTEND(google-explicit-constructor, hicpp-explicit-conversions)

  /// Null if it is the other kind.
  const std::uint64_t* GetNumber() const { return std::get_if<std::uint64_t>(&value_); }
  const std::string* GetText() const { return std::get_if<std::string>(&value_); }
  /// For people: a text is in quotes.
  std::string Show() const;

  /// For sheaf's own use: "#" and the digits, or ":" and the text.
  std::string Encode() const;
  static TaskKey Decode(std::string_view encoded);

  auto operator<=>(const TaskKey&) const = default;

 private:
  std::variant<std::uint64_t, std::string> value_;
};

}  // namespace sheaf

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/settings/option.hpp"

namespace sheaf::settings {

/// An option, bound to the variable that holds it.
struct Row {
  Option option;
  std::function<void(std::string_view)> set;
  std::function<Value()> get;
  std::function<void()> check = [] {};

  Row With(unsigned traits, std::string onlyOn = {}) && {
    option.traits = traits;
    option.onlyOn = std::move(onlyOn);
    return std::move(*this);
  }
};

using Table = std::vector<Row>;

Row Size(std::string key, std::string help, std::uint64_t& size, std::uint64_t least, std::uint64_t most);
/// "auto" leaves it unset.
Row AutoSize(std::string key, std::string help, std::optional<std::uint64_t>& size, std::uint64_t least,
             std::uint64_t most);
Row Count(std::string key, std::string valueName, std::string help, std::uint64_t& count, std::uint64_t most);
/// "auto" leaves it unset.
Row AutoCount(std::string key, std::string valueName, std::string help, std::optional<std::uint64_t>& count,
              std::uint64_t most);
Row Switch(std::string key, std::string help, bool& isOn);
Row Choice(std::string key, std::string help, std::string& word, const std::vector<std::string>& words);
Row Text(std::string key, std::string valueName, std::string help, std::string& text);
Row QueueChoice(std::string& word);
Row TimeoutRow(std::optional<std::uint64_t>& seconds);
Row RetryTimeRow(std::optional<std::uint64_t>& seconds);

// These name the option in the UsageError that they throw.
void Set(const Table& table, std::string_view key, std::string_view text);
void Check(const Table& table);

std::vector<Option> List(const Table& table);

}  // namespace sheaf::settings

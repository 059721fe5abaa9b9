#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/options.hpp"

namespace sheaf::settings {

using Value = decltype(WriteOptions::Setting::value);

/// One row of the table that serves the command line, settings files, result records and the comparison of ranks.
struct Row {
  std::string key;
  std::string valueName;
  std::string help;
  std::function<void(std::string_view)> set;
  std::function<Value()> get;
  std::function<void()> check = [] {};
};

using Table = std::vector<Row>;

// Each row refers to the variable that it is given.
Row Size(std::string key, std::string help, std::uint64_t& size, std::uint64_t least, std::uint64_t most);
/// "auto" leaves it unset.
Row AutoSize(std::string key, std::string help, std::optional<std::uint64_t>& size, std::uint64_t least,
             std::uint64_t most);
Row Count(std::string key, std::string valueName, std::string help, std::uint64_t& count, std::uint64_t most);
Row Switch(std::string key, std::string help, bool& isOn);
Row Choice(std::string key, const std::string& help, std::string& word, const std::vector<std::string>& words);
Row Text(std::string key, std::string valueName, std::string help, std::string& text);
Row QueueChoice(std::string& word);

// These name the option in the UsageError that they throw.
void Set(const Table& table, std::string_view key, std::string_view text);
void Check(const Table& table);
std::vector<WriteOptions::Setting> List(const Table& table);

/// The key as messages and the command line spell it, with dashes.
std::string FlagOf(std::string key);
/// The keys of the options that differ from their defaults.
std::vector<std::string> ChangedKeys(const WriteOptions& options);

/// What Set reads back. "unset" for no value.
std::string ToText(const Value& value);

}  // namespace sheaf::settings

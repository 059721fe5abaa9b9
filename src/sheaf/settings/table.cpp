#include "sheaf/settings/table.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf::settings {
namespace {

void CheckRange(std::uint64_t size, std::uint64_t least, std::uint64_t most) {
  if (size < least || size > most) {
    throw UsageError(
        Format("{} is outside the allowed range, {} to {}", FormatSize(size), FormatSize(least), FormatSize(most)));
  }
}

/// Runs a row's step, and names the option in what it throws.
void ForOption(const std::string& key, const std::function<void()>& step) {
  try {
    step();
  } catch (const UsageError& error) {
    throw UsageError(Format("option {}: {}", FlagOf(key), error.what()));
  }
}

}  // namespace

Row Size(std::string key, std::string help, std::uint64_t& size, std::uint64_t least, std::uint64_t most) {
  return {std::move(key),
          "SIZE",
          std::move(help),
          [&size](std::string_view text) { size = ParseSize(text); },
          [&size] { return Value(static_cast<std::int64_t>(size)); },
          [&size, least, most] { CheckRange(size, least, most); }};
}

Row AutoSize(std::string key, std::string help, std::optional<std::uint64_t>& size, std::uint64_t least,
             std::uint64_t most) {
  return {std::move(key),
          "SIZE",
          std::move(help),
          [&size](std::string_view text) {
            size = Normalize(text) == "auto" ? std::nullopt : std::optional(ParseSize(text));
          },
          [&size] { return size ? Value(static_cast<std::int64_t>(*size)) : Value(); },
          [&size, least, most] { CheckRange(size.value_or(least), least, most); }};
}

Row Switch(std::string key, std::string help, bool& isOn) {
  const auto set = [&isOn](std::string_view text) {
    const std::string word = Normalize(text);
    isOn = word == "true" || word == "yes" || word == "on" || word == "1";
    if (!isOn && word != "false" && word != "no" && word != "off" && word != "0") {
      throw UsageError(Format("'{}' is neither true nor false", text));
    }
  };
  return {std::move(key), "", std::move(help), set, [&isOn] { return Value(isOn); }};
}

Row Choice(std::string key, const std::string& help, std::string& word, const std::vector<std::string>& words) {
  return {std::move(key),
          "NAME",
          Format("{}: {}", help, ListNames(words)),
          [&word](std::string_view text) { word = Normalize(text); },
          [&word] { return Value(word); },
          [&word, words] {
            if (std::ranges::count(words, word) == 0) {
              throw UsageError(Format("'{}' is not one of {}", word, ListNames(words)));
            }
          }};
}

Row Text(std::string key, std::string valueName, std::string help, std::string& text) {
  return {std::move(key), std::move(valueName), std::move(help), [&text](std::string_view given) { text = given; },
          [&text] { return text.empty() ? Value() : Value(text); }};
}

Row Count(std::string key, std::string valueName, std::string help, std::uint64_t& count, std::uint64_t most) {
  const auto set = [&count](std::string_view text) {
    const auto number = ParseInteger(text);
    if (!number || *number < 0) throw UsageError(Format("'{}' is not a whole number above 0", text));
    count = *number;
  };
  const auto check = [&count, most] {
    if (count < 1 || count > most) throw UsageError(Format("{} is outside the allowed range, 1 to {}", count, most));
  };
  return {std::move(key),
          std::move(valueName),
          std::move(help),
          set,
          [&count] { return Value(static_cast<std::int64_t>(count)); },
          check};
}

Row QueueChoice(std::string& word) {
  return Choice("queue", "Whether a store's queue outlasts a call", word, {"persistent", "per-call"});
}

void Set(const Table& table, std::string_view key, std::string_view text) {
  std::string wanted = Normalize(key);
  std::ranges::replace(wanted, '-', '_');
  std::vector<std::string> keys;
  for (const Row& row : table) {
    keys.push_back(row.key);
    if (row.key != wanted) continue;
    ForOption(row.key, [&] {
      row.set(text);
      row.check();
    });
    return;
  }
  throw UsageError(Format("there is no option '{}'; the options are {}", key, ListNames(keys)));
}

void Check(const Table& table) {
  for (const Row& row : table) ForOption(row.key, row.check);
}

std::vector<WriteOptions::Setting> List(const Table& table) {
  std::vector<WriteOptions::Setting> settings;
  for (const Row& row : table) {
    settings.push_back({.key = row.key, .valueName = row.valueName, .help = row.help, .value = row.get()});
  }
  return settings;
}

std::string FlagOf(std::string key) {
  std::ranges::replace(key, '_', '-');
  return key;
}

std::vector<std::string> ChangedKeys(const WriteOptions& options) {
  const auto defaults = WriteOptions().List();
  const auto given = options.List();
  std::vector<std::string> keys;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i].value != defaults[i].value) keys.push_back(given[i].key);
  }
  return keys;
}

std::string ToText(const Value& value) {
  const auto show = []<typename T>(const T& known) -> std::string {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return "unset";
    } else {
      return Format("{}", known);
    }
  };
  return std::visit(show, value);
}

}  // namespace sheaf::settings

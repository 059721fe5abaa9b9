#include "sheaf/settings/table.hpp"

#include <algorithm>

#include "sheaf/base/error.hpp"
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
void ForOption(const Row& row, const std::function<void()>& step) {
  try {
    step();
  } catch (const UsageError& error) {
    throw UsageError(Format("option {}: {}", row.option.Flag(), error.what()));
  }
}

Option SizeOption(std::string key, std::string help, std::uint64_t least, std::uint64_t most) {
  return {.key = std::move(key),
          .type = "size",
          .valueName = "SIZE",
          .help = std::move(help),
          .least = least,
          .most = most};
}

Option CountOption(std::string key, std::string valueName, std::string help, std::uint64_t most) {
  return {.key = std::move(key),
          .type = "integer",
          .valueName = std::move(valueName),
          .help = std::move(help),
          .least = 1,
          .most = most};
}

std::uint64_t ParseCount(std::string_view text) {
  const auto number = ParseInteger(text);
  if (!number || *number < 0) throw UsageError(Format("'{}' is not a whole number above 0", text));
  return *number;
}

void CheckCount(std::uint64_t count, std::uint64_t most) {
  if (count < 1 || count > most) throw UsageError(Format("{} is outside the allowed range, 1 to {}", count, most));
}

}  // namespace

Row Size(std::string key, std::string help, std::uint64_t& size, std::uint64_t least, std::uint64_t most) {
  return {SizeOption(std::move(key), std::move(help), least, most),
          [&size](std::string_view text) { size = ParseSize(text); },
          [&size] { return Value(static_cast<std::int64_t>(size)); },
          [&size, least, most] { CheckRange(size, least, most); }};
}

Row AutoSize(std::string key, std::string help, std::optional<std::uint64_t>& size, std::uint64_t least,
             std::uint64_t most) {
  Option option = SizeOption(std::move(key), std::move(help), least, most);
  option.choices = {"auto"};
  return {std::move(option),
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
  return {{.key = std::move(key), .type = "switch", .help = std::move(help)}, set, [&isOn] { return Value(isOn); }};
}

Row Choice(std::string key, std::string help, std::string& word, const std::vector<std::string>& words) {
  return {{.key = std::move(key), .type = "choice", .valueName = "NAME", .help = std::move(help), .choices = words},
          [&word](std::string_view text) { word = Normalize(text); },
          [&word] { return Value(word); },
          [&word, words] {
            if (std::ranges::count(words, word) == 0) {
              throw UsageError(Format("'{}' is not one of {}", word, ListNames(words)));
            }
          }};
}

Row Text(std::string key, std::string valueName, std::string help, std::string& text) {
  return {{.key = std::move(key), .type = "text", .valueName = std::move(valueName), .help = std::move(help)},
          [&text](std::string_view given) { text = given; },
          [&text] { return text.empty() ? Value() : Value(text); }};
}

Row Count(std::string key, std::string valueName, std::string help, std::uint64_t& count, std::uint64_t most) {
  return {CountOption(std::move(key), std::move(valueName), std::move(help), most),
          [&count](std::string_view text) { count = ParseCount(text); },
          [&count] { return Value(static_cast<std::int64_t>(count)); }, [&count, most] { CheckCount(count, most); }};
}

Row AutoCount(std::string key, std::string valueName, std::string help, std::optional<std::uint64_t>& count,
              std::uint64_t most) {
  Option option = CountOption(std::move(key), std::move(valueName), std::move(help), most);
  option.choices = {"auto"};
  return {std::move(option),
          [&count](std::string_view text) {
            count = Normalize(text) == "auto" ? std::nullopt : std::optional(ParseCount(text));
          },
          [&count] { return count ? Value(static_cast<std::int64_t>(*count)) : Value(); },
          [&count, most] { CheckCount(count.value_or(1), most); }};
}

Row TimeoutRow(std::optional<std::uint64_t>& seconds) {
  return AutoCount("timeout", "SECONDS", "The silence after which a request to a server has failed; auto is 60",
                   seconds, 36000)
      .With(kNotTuned);
}

Row RetryTimeRow(std::optional<std::uint64_t>& seconds) {
  return AutoCount("retry_time", "SECONDS",
                   "How long a failed request to a server is repeated; auto is the timeout if given, else 180", seconds,
                   86400)
      .With(kNotTuned);
}

Row QueueChoice(std::string& word) {
  return Choice("queue", "Whether the connections to a store are kept from one request to the next", word,
                {"persistent", "per-call"});
}

void Set(const Table& table, std::string_view key, std::string_view text) {
  std::string wanted = Normalize(key);
  std::ranges::replace(wanted, '-', '_');
  std::vector<std::string> keys;
  for (const Row& row : table) {
    keys.push_back(row.option.key);
    if (row.option.key != wanted) continue;
    ForOption(row, [&] {
      row.set(text);
      row.check();
    });
    return;
  }
  throw UsageError(Format("there is no option '{}'; the options are {}", key, ListNames(keys)));
}

void Check(const Table& table) {
  for (const Row& row : table) ForOption(row, row.check);
}

std::vector<Option> List(const Table& table) {
  std::vector<Option> options;
  for (const Row& row : table) options.emplace_back(row.option).value = row.get();
  return options;
}

}  // namespace sheaf::settings

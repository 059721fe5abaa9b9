#include "cli/common/task_keys.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "cli/common/list_file.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/storage/output_names.hpp"

namespace sheaf::cli {
namespace {

constexpr std::size_t kMostKeys = 10'000'000;

bool IsDigits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string::npos;
}

void RequireRoom(const std::vector<TaskKey>& keys, std::uint64_t more) {
  if (more >= kMostKeys - keys.size()) throw UsageError(Format("--keys names more than {} tasks", kMostKeys - 1));
}

/// As Slurm's --array has it: FIRST-LAST[:STEP][%LIMIT]. Returns false for anything else.
bool AddRange(std::string_view item, std::vector<TaskKey>& keys) {
  const auto cutOff = [&](char sign, std::string_view otherwise) {
    const std::size_t at = item.rfind(sign);
    return at == std::string::npos ? otherwise : std::exchange(item, item.substr(0, at)).substr(at + 1);
  };
  const std::string_view whole = item;
  const std::array parts{cutOff('%', "1"), cutOff(':', "1"), cutOff('-', ""), item};
  if (!std::ranges::all_of(parts, IsDigits)) return false;
  const auto number = [&](std::size_t index) { return *ParseKey(std::string(parts.at(index))).GetNumber(); };
  const std::uint64_t step = number(1);
  if (step == 0 || number(2) < number(3)) throw UsageError(Format("the keys {} are no ascending range", whole));
  const std::uint64_t steps = (number(2) - number(3)) / step;
  RequireRoom(keys, steps);
  for (std::uint64_t first = number(3), i = 0; i <= steps; ++i) keys.emplace_back(first + (i * step));
  return true;
}

}  // namespace

TaskKey ParseKey(const std::string& word) {
  const bool isNumber = IsDigits(word) || (word.starts_with('-') && IsDigits(word.substr(1)));
  return isNumber ? TaskKey::Decode("#" + word) : TaskKey(word);
}

std::vector<TaskKey> ParseKeys(const std::vector<std::string>& items) {
  std::vector<TaskKey> keys;
  for (const std::string& item : items) {
    if (item.starts_with('@')) {
      ReadList(item.substr(1), "key", [&](const std::string& line) {
        RequireRoom(keys, 0);
        keys.push_back(ParseKey(line));
      });
    } else if (!AddRange(item, keys)) {
      keys.push_back(ParseKey(item));
    }
  }
  return keys;
}

std::string CommittedName(const std::string& path) {
  const bool isPartial = path.ends_with(kPartialSuffix) && !Exists(path + kPartialSuffix);
  return isPartial ? path.substr(0, path.rfind(kPartialSuffix)) : path;
}

nlohmann::ordered_json ToJson(const std::set<TaskKey>& keys) {
  auto list = nlohmann::ordered_json::array();
  for (const TaskKey& key : keys) {
    key.GetText() != nullptr ? list.push_back(*key.GetText()) : list.push_back(*key.GetNumber());
  }
  return list;
}

}  // namespace sheaf::cli

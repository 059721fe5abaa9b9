#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "sheaf/task_key.hpp"

namespace sheaf::cli {

constexpr const char* kKeysHelp = "The keys of all tasks: 0-99, 0-99:2, 1,5,name, or @FILE with one on each line";

/// Digits are a number, and anything else is a text.
TaskKey ParseKey(const std::string& word);
std::vector<TaskKey> ParseKeys(const std::vector<std::string>& items);

/// People also name a shared file as they see it, with ".partial".
std::string CommittedName(const std::string& path);

nlohmann::ordered_json ToJson(const std::set<TaskKey>& keys);

}  // namespace sheaf::cli

#include "workloads/copy/column_rules.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/trees/values.hpp"

namespace sheaf::workloads {
namespace {

bool MatchesName(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

/// By their names in the input, their usual names as fields, or their new names if those are given. A column whose name
/// looks like a pattern, as "x[3]" does, is meant alone.
std::vector<std::string> MatchColumns(const std::string& pattern, const ColumnChoice& among) {
  if (std::ranges::count(among.columns, pattern) > 0) return {pattern};
  std::vector<std::string> found;
  std::ranges::copy_if(among.columns, std::back_inserter(found), [&](const std::string& column) {
    return MatchesName(pattern, column) || MatchesName(pattern, among.NameOf(column));
  });
  return found;
}

/// Whether the pattern matches the path, or a folder that holds it.
bool MatchesPlace(const std::string& pattern, const std::string& path) {
  for (std::size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    if (MatchesName(pattern, path.substr(0, end))) return true;
  }
  return MatchesName(pattern, path);
}

/// What stands for the one `*` of the pattern, if the name matches it.
std::optional<std::string> MatchStem(const std::string& pattern, const std::string& name) {
  const std::size_t star = pattern.find('*');
  if (star == std::string::npos) return pattern == name ? std::optional("") : std::nullopt;
  const bool matches = name.size() + 1 >= pattern.size() && name.starts_with(pattern.substr(0, star)) &&
                       name.ends_with(pattern.substr(star + 1));
  return matches ? std::optional(name.substr(star, name.size() + 1 - pattern.size())) : std::nullopt;
}

}  // namespace

std::string ColumnChoice::NameOf(const std::string& column) const {
  if (const auto name = names.find(column); name != names.end()) return name->second;
  return trees::FieldNameOf(column);
}

std::set<std::string> FindClashing(const std::vector<std::string>& columns) {
  const std::set<std::string> known(columns.begin(), columns.end());
  std::set<std::string> clashing;
  for (const std::string& column : columns) {
    const std::string usual = trees::FieldNameOf(column);
    if (usual != column && known.contains(usual)) clashing.insert(column);
  }
  return clashing;
}

std::map<std::string, std::string> SeparateNames(std::vector<ColumnChoice>& choices) {
  std::map<std::string, std::string> longer;
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    for (const ColumnChoice& choice : choices) {
      const auto isSettled = [&](const auto& column) {
        return choice.names.contains(column) || choice.NameOf(column) == column;
      };
      std::set<std::string> taken;
      for (const std::string& column : choice.columns | std::views::filter(isSettled))
        taken.insert(choice.NameOf(column));
      for (const std::string& column : choice.columns | std::views::filter(std::not_fn(isSettled))) {
        std::string name = longer.contains(column) ? longer.at(column) : choice.NameOf(column);
        while (!taken.insert(name).second) {
          longer[column] = name += '_';
          hasChanged = true;
        }
      }
    }
  }
  for (ColumnChoice& choice : choices) {
    for (const std::string& column : choice.columns) {
      const std::string name = longer.contains(column) ? longer.at(column) : choice.NameOf(column);
      if (name != column) choice.names.try_emplace(column, name);
    }
  }
  return longer;
}

ColumnRules::Rule::Rule(std::string given) : text(std::move(given)), pattern(text) {
  std::size_t colon = text.find(':');
  while (colon != std::string::npos && text.compare(colon, 2, "::") == 0) colon = text.find(':', colon + 2);
  if (colon == std::string::npos) return;
  scope = text.substr(0, colon);
  pattern = colon + 1 == text.size() ? "*" : text.substr(colon + 1);
}

std::optional<std::string> ColumnRules::Rule::PatternFor(const std::string& dataset,
                                                         const std::vector<std::string>& columns) const {
  if (!scope || MatchesName(*scope, dataset)) return pattern;
  return std::ranges::count(columns, text) > 0 ? std::optional(text) : std::nullopt;
}

ColumnRules::ColumnRules(const std::vector<std::string>& columns, const std::vector<std::string>& drops,
                         const std::vector<std::string>& renames)
    : choices_(columns.begin(), columns.end()), drops_(drops.begin(), drops.end()) {
  for (const std::string& item : renames) {
    const std::size_t equals = item.rfind('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == item.size()) {
      throw UsageError(Format("--rename takes OLD=NEW, not '{}'", item));
    }
    Rule& rule = renames_.emplace_back(item.substr(0, equals));
    rule.newName = item.substr(equals + 1);
    if (rule.scope && rule.newName.starts_with(*rule.scope + ":")) rule.newName.erase(0, rule.scope->size() + 1);
    const auto stars = std::ranges::count(rule.pattern, '*');
    if (stars > 1 || std::ranges::count(rule.newName, '*') != stars) {
      throw UsageError(Format("--rename {}: both names must have one '*', or none", item));
    }
  }
}

bool ColumnRules::ChoosesAnywhere() const {
  return std::ranges::any_of(choices_, [](const Rule& rule) { return !rule.scope; });
}

bool ColumnRules::Drops(const std::string& name) {
  bool drops = false;
  for (Rule& rule : drops_) {
    if (rule.scope && rule.pattern == "*" && MatchesPlace(*rule.scope, name)) drops = rule.isUsed = true;
  }
  return drops;
}

bool ColumnRules::DropsWeight(const std::string& dataset) {
  bool drops = false;
  for (Rule& rule : drops_) {
    if (rule.PatternFor(dataset, {}) == kWeightField) drops = rule.isUsed = true;
  }
  return drops;
}

std::map<std::string, std::string> ColumnRules::NewNames(const std::string& dataset,
                                                         const std::vector<std::string>& columns) {
  std::map<std::string, std::string> names;
  for (Rule& rule : renames_) {
    const auto pattern = rule.PatternFor(dataset, columns);
    for (const std::string& column : columns) {
      const auto stem = pattern ? MatchStem(*pattern, column) : std::nullopt;
      if (!stem) continue;
      std::string name = rule.newName;
      if (const std::size_t star = name.find('*'); star != std::string::npos) name.replace(star, 1, ToFieldName(*stem));
      if (name.empty() || name != ToFieldName(name) ||
          std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; })) {
        throw UsageError(Format("--rename: '{}' cannot name a field, which has no dot, blank or slash", name));
      }
      names.try_emplace(column, name);
      rule.isUsed = true;
    }
  }
  return names;
}

ColumnChoice ColumnRules::Choose(const std::string& dataset, const Outline& outline,
                                 const std::set<std::string>& clashing) {
  const std::map<std::string, std::string> newNames = NewNames(dataset, outline.columns);
  ColumnChoice old{.columns = outline.columns, .names = {}};
  for (const std::string& column : clashing) old.names[column] = column;
  ColumnChoice all{.columns = outline.columns, .names = newNames};
  all.names.insert(old.names.begin(), old.names.end());
  const auto apply = [&](std::vector<Rule>& rules, const ColumnChoice& among) {
    std::optional<std::vector<std::string>> matched;
    for (Rule& rule : rules) {
      const auto pattern = rule.PatternFor(dataset, among.columns);
      if (!pattern) continue;
      const std::vector<std::string> found = MatchColumns(*pattern, among);
      rule.isUsed |= !found.empty();
      if (!matched) matched.emplace();
      matched->insert(matched->end(), found.begin(), found.end());
    }
    return matched;
  };
  // Not by their new names, so that a column can take the place of one that is dropped.
  const auto dropped = apply(drops_, old).value_or(std::vector<std::string>());
  std::set<std::string> isOut(dropped.begin(), dropped.end());
  // They would keep the values of dropped columns. Those that remain bring along what they need.
  if (!dropped.empty()) isOut.insert(outline.carriers.begin(), outline.carriers.end());

  ColumnChoice choice{.columns = {}, .names = newNames};
  for (const std::string& column : dropped) choice.names[column].clear();
  for (const std::string& column : apply(choices_, all).value_or(all.columns)) {
    if (isOut.insert(column).second) choice.columns.push_back(column);
  }
  return choice;
}

std::string ColumnRules::Rename(const std::string& dataset) {
  for (Rule& rule : renames_) {
    if (rule.text == dataset && !std::exchange(rule.isUsed, true)) return rule.newName;
  }
  return dataset;
}

std::vector<ColumnRules::Unused> ColumnRules::ListUnused(
    const std::map<std::string, std::vector<std::string>>& columns) const {
  std::vector<Unused> unused;
  for (const auto& [flag, rules] : {std::pair("--columns", &choices_), {"--drop", &drops_}, {"--rename", &renames_}}) {
    for (const Rule& rule : *rules) {
      if (rule.isUsed) continue;
      std::vector<std::string> datasets;
      std::vector<std::string> meant;
      for (const auto& [dataset, names] : columns) {
        datasets.push_back(dataset);
        if (rule.PatternFor(dataset, names)) meant.push_back(dataset);
      }
      std::string cause = Format("no dataset has a column '{}'", rule.pattern);
      if (meant.empty()) {
        cause = Format("no dataset is meant by '{}'; the datasets are {}", rule.text, ListNames(datasets));
      } else if (meant.size() == 1) {
        cause = Format("'{}' has no column '{}'; its columns are {}", meant.front(), rule.pattern,
                       ListNames(columns.at(meant.front()), 100));
      }
      if (rules == &drops_ && !rule.scope) cause += Format("; a whole dataset or object is '{}:*'", rule.text);
      unused.push_back({.message = Format("{}: {}", flag, cause), .isChoice = rules == &choices_});
    }
  }
  return unused;
}

}  // namespace sheaf::workloads

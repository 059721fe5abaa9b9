#include "cli/common/list_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "sheaf/base/format.hpp"
#include "sheaf/read/patterns.hpp"

namespace sheaf::cli {
namespace {

/// It may hold all that `echo *.root` prints.
constexpr std::size_t kLongestLine = std::size_t{4} << 20U;

std::string Trim(std::string_view word) {
  constexpr const char* kBlanks = " \t\r";
  word.remove_prefix(std::min(word.size(), word.find_first_not_of(kBlanks)));
  return std::string(word.substr(0, word.find_last_not_of(kBlanks) + 1));
}

/// Cuts a line at blanks and commas, except inside quotes. As in a shell, a '#' inside a word starts no comment.
std::vector<std::string> SplitWords(std::string_view line) {
  constexpr const char* kSeparators = " \t\r,";
  std::vector<std::string> words;
  for (std::size_t start = 0;
       (start = line.find_first_not_of(kSeparators, start)) < line.size() && line[start] != '#';) {
    const bool isQuoted = line[start] == '"' || line[start] == '\'';
    const std::size_t end = isQuoted ? line.find(line[start], start + 1) : line.find_first_of(kSeparators, start);
    if (isQuoted && end == std::string::npos) throw UsageError("its quote is not closed");
    if (isQuoted) ++start;
    if (end > start) words.emplace_back(line.substr(start, end - start));
    start = std::min(end, line.size()) + 1;
  }
  return words;
}

bool IsQuoted(const std::string& line) { return line.starts_with('"') || line.starts_with('\''); }

std::string WithoutComment(const std::string& line) {
  std::string item = Trim(line.substr(0, line.starts_with('#') ? 0 : std::min(line.find(" #"), line.find("\t#"))));
  if (item.ends_with(',')) item.pop_back();
  return item;
}

/// As after a flag, commas separate and blanks do not.
std::vector<std::string> ColumnsOf(const std::string& line) {
  if (IsQuoted(line)) return SplitWords(line);
  std::vector<std::string> names;
  std::istringstream items(WithoutComment(line));
  for (std::string item; std::getline(items, item, ',');) {
    if (!Trim(item).empty()) names.push_back(Trim(item));
  }
  return names;
}

/// A name may have blanks and commas, so a line holds several only if each looks like a whole one.
std::vector<std::string> FilesOf(const std::string& line) {
  const auto exists = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
  };
  if (exists(line)) return {line};
  if (IsQuoted(line)) return SplitWords(line);
  const std::string item = WithoutComment(line);
  if (item.empty()) return {};
  if (exists(item) || item.find_first_of("\"'") != std::string::npos) return {item};
  const std::vector<std::string> words = SplitWords(item);
  const auto isWhole = [&](const std::string& word) { return word.ends_with(".root") || exists(word); };
  return std::ranges::all_of(words, isWhole) ? words : std::vector{item};
}

using Expand = std::function<std::vector<std::string>(const std::string&)>;

std::vector<std::string> ExpandWith(const Group& group, const std::vector<std::string>& words, const char* what,
                                    const Expand& expand) {
  return DecodeLines(group.OnRoot([&] {
    std::vector<std::string> items;
    for (const std::string& word : words) {
      if (std::error_code ignored; !word.starts_with('@') || std::filesystem::exists(word, ignored)) {
        items.push_back(word);
        continue;
      }
      const std::size_t before = items.size();
      ReadList(word == "@-" ? "/dev/stdin" : word.substr(1), what,
               [&](const std::string& line) { std::ranges::move(expand(line), std::back_inserter(items)); });
      if (items.size() == before) throw UsageError(Format("'{}' lists no {}", word.substr(1), what));
    }
    return EncodeLines(items);
  }));
}

}  // namespace

void ReadList(const std::string& path, const char* what, const std::function<void(const std::string&)>& take) {
  std::ifstream list(path);
  std::vector<char> line(kLongestLine);
  bool hasLines = false;
  for (std::size_t number = 1; list.getline(line.data(), std::ssize(line)); ++number) {
    std::string_view text(line.data(), list.gcount() - (list.eof() ? 0 : 1));
    if (number == 1 && text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (Trim(text).empty()) continue;
    hasLines = true;
    try {
      if (text.find('\0') != std::string::npos) throw UsageError("it has a NUL; a list is plain text, in UTF-8");
      take(Trim(text));
    } catch (const UsageError& error) {
      throw UsageError(Format("line {} of '{}': {}", number, path, error.what()));
    }
  }
  if (!list.is_open() || list.bad()) throw SystemError(Format("cannot read the {}s in '{}'", what, path), errno);
  if (!list.eof()) throw UsageError(Format("'{}' has a line that is too long for a {}", path, what));
  if (!hasLines) throw UsageError(Format("'{}' lists no {}", path, what));
}

std::vector<std::string> ExpandLists(const Group& group, const std::vector<std::string>& words, const char* what) {
  return ExpandWith(group, words, what, ColumnsOf);
}

std::vector<std::string> ExpandInputs(const Group& group, const std::vector<std::string>& words,
                                      const ReadOptions& options) {
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe): no thread changes the environment.
  return ExpandWith(group, words, "file", [&](const std::string& line) {
    std::vector<std::string> paths;
    for (std::string item : FilesOf(line)) {
      if (item.starts_with("file:") && !item.starts_with("file://")) item.erase(0, 5);  // As CMSSW writes a path.
      if (item.starts_with("~/") && home != nullptr) item.replace(0, 1, home);
      std::vector<std::string> found = MatchInputs(item, options);
      if (found.empty()) found = {item};  // Opening it says that it is missing.
      std::ranges::move(found, std::back_inserter(paths));
    }
    return paths;
  });
}

}  // namespace sheaf::cli

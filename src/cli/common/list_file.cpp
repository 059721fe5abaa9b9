#include "cli/common/list_file.hpp"

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "sheaf/base/format.hpp"
#include "sheaf/read/patterns.hpp"

namespace sheaf::cli {
namespace {

std::string Trim(std::string_view word) {
  constexpr const char* kBlanks = " \t\r";
  word.remove_prefix(std::min(word.size(), word.find_first_not_of(kBlanks)));
  return std::string(word.substr(0, word.find_last_not_of(kBlanks) + 1));
}

/// What a line names. Empty for a comment. As in a shell, a '#' inside a word starts none.
std::string ItemOf(const std::string& line) {
  std::error_code ignored;
  if (std::filesystem::exists(line, ignored)) return line;
  if (line.starts_with('"') || line.starts_with('\'')) {
    if (const std::size_t end = line.find(line.front(), 1); end != std::string::npos) return line.substr(1, end - 1);
  }
  std::string item = Trim(line.substr(0, line.starts_with('#') ? 0 : std::min(line.find(" #"), line.find("\t#"))));
  if (item.ends_with(',')) item.pop_back();
  return item;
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
      ReadList(word == "@-" ? "/dev/stdin" : word.substr(1), what, [&](const std::string& line) {
        if (const std::string item = ItemOf(line); !item.empty())
          std::ranges::move(expand(item), std::back_inserter(items));
      });
      if (items.size() == before) throw UsageError(Format("'{}' lists no {}", word.substr(1), what));
    }
    return EncodeLines(items);
  }));
}

}  // namespace

void ReadList(const std::string& path, const char* what, const std::function<void(const std::string&)>& take) {
  std::ifstream list(path);
  std::array<char, 16384> line{};
  bool hasLines = false;
  for (std::size_t number = 1; list.getline(line.data(), line.size()); ++number) {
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
  return ExpandWith(group, words, what, [](const std::string& item) { return std::vector{item}; });
}

std::vector<std::string> ExpandInputs(const Group& group, const std::vector<std::string>& words,
                                      const ReadOptions& options) {
  return ExpandWith(group, words, "file", [&](std::string item) {
    if (item.starts_with("file:") && !item.starts_with("file://")) item.erase(0, 5);  // As CMSSW writes a path.
    const std::vector<std::string> paths = MatchInputs(item, options);
    return paths.empty() ? std::vector{item} : paths;  // Opening it says that it is missing.
  });
}

}  // namespace sheaf::cli

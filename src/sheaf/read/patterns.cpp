#include "sheaf/read/patterns.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>

#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/cache/links.hpp"
#include "sheaf/objstore/generations.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/read/opener.hpp"
#include "sheaf/remote/xrootd_listing.hpp"

namespace sheaf {
namespace {

constexpr const char* kWildcards = "*?[";

std::vector<std::string> MatchFiles(const std::string& pattern) {
  if (std::error_code ignored; std::filesystem::exists(pattern, ignored)) return {pattern};
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::vector<std::string> MatchAmong(const std::string& pattern, std::vector<std::string> names) {
  if (std::ranges::count(names, pattern) > 0) return {pattern};
  std::erase_if(names, [&](const std::string& name) {
    return fnmatch(pattern.c_str(), name.c_str(), FNM_PATHNAME | FNM_PERIOD) != 0;
  });
  return names;
}

std::vector<std::string> MatchDatasets(const std::string& pattern, const ReadOptions& options) {
  const std::string folder = FolderPart(pattern.substr(0, pattern.find_first_of(kWildcards)));
  const std::string url = folder.ends_with("://") && SchemeOf(folder) == "dir" ? folder + "." : folder;
  std::vector<std::string> names;
  for (const auto& [name, found] : FindDatasets(*OpenStore(url, {.patience = PatienceWithOrigin(options)}))) {
    if (found.hasAnchor && !name.empty()) names.push_back(folder + name.substr(0, name.size() - 1));
  }
  return MatchAmong(pattern, std::move(names));
}

/// Lists each folder whose next part of the path has wildcards, or follows one that has.
std::vector<std::string> MatchOnServer(const std::string& pattern, const std::string& query,
                                       const ReadOptions& options) {
  const std::size_t path = pattern.find('/', pattern.find("://") + 3);
  std::size_t start = pattern.rfind('/', pattern.find_first_of(kWildcards, path)) + 1;
  std::vector<std::string> found{pattern.substr(0, start)};
  while (start < pattern.size()) {
    const std::size_t slash = pattern.find('/', start);
    const std::string part = pattern.substr(start, slash == std::string::npos ? slash : slash + 1 - start);
    start += part.size();
    std::vector<std::string> next;
    for (const std::string& folder : found) {
      for (const std::string& name : MatchAmong(part, ListXRootDFolder(folder + query, PatienceWithOrigin(options)))) {
        next.push_back(folder + name);
      }
    }
    found = std::move(next);
  }
  return found;
}

}  // namespace

std::vector<std::string> MatchInputs(const std::string& pattern, const ReadOptions& options) {
  RequireNoNul(pattern, "an input");
  const std::string plain = Redact(pattern);
  const std::string scheme = SchemeOf(pattern);
  const bool isXRootD = scheme.find("root") != std::string::npos;
  const bool hasFolders = IsLocal(pattern) || IsStoreUrl(pattern);
  // The host of a server may be an address in brackets.
  const std::string path = hasFolders ? AddressOf(plain) : SplitAddress(AddressOf(plain)).second;
  if ((!hasFolders && !isXRootD) || path.find_first_of(kWildcards) == std::string::npos) return {pattern};

  std::vector<std::string> names;
  const std::size_t query = std::min(pattern.find('?'), pattern.size());
  if (options.offline) {
    names = MatchAmong(SourceAddress(pattern).name, Opener(options, 0).ListCached());
  } else if (isXRootD) {
    names = MatchOnServer(pattern.substr(0, query), pattern.substr(query), options);
  } else {
    names = IsLocal(pattern) ? MatchFiles(AddressOf(pattern)) : MatchDatasets(pattern, options);
  }
  std::ranges::sort(names);
  for (std::string& name : names) name += isXRootD ? pattern.substr(query) : "";
  return names;
}

}  // namespace sheaf

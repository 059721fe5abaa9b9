#include "sheaf/read/source_backend.hpp"

#include <fnmatch.h>

#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

Progress OrContinue(const Progress& progress) {
  return progress ? progress : [](std::uint64_t /*entries*/) { return true; };
}

}  // namespace

Schema SourceBackend::MakeSchema(const std::string& name, const rootio::FillSettings& settings) const {
  return name_.Explain([&] { return DoMakeSchema(name, settings); });
}

void SourceBackend::CheckRange(EntryRange range) const {
  if (range.first > range.last || range.last > Entries()) {
    throw UsageError(Format("the entries [{}, {}) are not among the {} of '{}' in '{}'", range.first, range.last,
                            Entries(), name_.dataset, name_.path));
  }
}

void SourceBackend::Feed(EntryRange range, const rootio::FillSettings& settings, PageReceiver& receiver,
                         const Progress& progress) {
  name_.Explain([&] { DoFeed(range, settings, receiver, OrContinue(progress)); });
}

ReadResult SourceBackend::Read(EntryRange range, const Progress& progress) {
  CheckRange(range);
  return name_.Explain([&] { return DoRead(range, OrContinue(progress)); });
}

std::vector<std::string> SelectColumns(const std::vector<std::string>& names,
                                       const std::vector<std::string>& patterns) {
  if (patterns.empty()) return names;
  const std::set<std::string> known(names.begin(), names.end());
  std::set<std::string> taken;
  std::vector<std::string> selected;
  const auto take = [&](const std::string& name) {
    if (taken.insert(name).second) selected.push_back(name);
  };
  for (const std::string& pattern : patterns) {
    if (pattern.empty()) continue;
    bool matches = known.contains(pattern);
    if (matches) {
      take(pattern);
      continue;
    }
    for (const std::string& name : names) {
      if (fnmatch(pattern.c_str(), name.c_str(), 0) != 0) continue;
      matches = true;
      take(name);
    }
    if (!matches) throw Error(Format("it has no column '{}'; its columns are {}", pattern, ListNames(names, 100)));
  }
  return selected;
}

}  // namespace sheaf

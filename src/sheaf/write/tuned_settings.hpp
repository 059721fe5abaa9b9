#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "sheaf/base/group.hpp"
#include "sheaf/options.hpp"

// Settings that were measured to win on a storage. They only ever fill what a program has left at "auto".
namespace sheaf {

/// The key of their list in a settings file: [{"writers": N, "settings": {...}}, ...].
constexpr const char* kByWriters = "by_writers";

/// Keys and texts.
using Tuned = std::map<std::string, std::string>;

/// The entry of a settings file that is nearest, by ratio, to so many writers. Throws UsageError if it is damaged.
Tuned ChooseTuned(ByteView text, std::uint64_t writers);

struct TunedFile {
  std::string path;  ///< Empty if there is none.
  Bytes text;
};

/// The nearest trusted .sheaf-settings.json in or above `folder`, on its file system. Warns of those that it passes.
TunedFile FindFolderSettings(const std::filesystem::path& folder, const Warn& warn);

/// Collective. Calls `open` with `options` and the tuned settings for the file `path`. While that fails on all ranks,
/// it is called again with fewer of them, and at last with none. `options.onWarning` must be set.
void OpenTuned(const Group& group, const std::string& path, const WriteOptions& options,
               const std::function<void(WriteOptions)>& open);

/// Whether the option's value is a tuned one.
bool IsTuned(const WriteOptions& options, const std::string& key);

}  // namespace sheaf

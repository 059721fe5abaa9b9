#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "sheaf/storage/permissions.hpp"

// What an output's name leads to, and what lies there already.
namespace sheaf {

constexpr const char* kPartialSuffix = ".partial";

/// Where a write to `path` would end up: a symbolic link keeps pointing at the new file.
std::filesystem::path FollowLinks(std::filesystem::path path);
std::filesystem::path PartialPathOf(const std::filesystem::path& output);
/// A link counts even if it leads nowhere.
bool Exists(const std::filesystem::path& path);
/// Whether `path` is something other than a file that a rename may replace. Throws if it cannot be written at all.
bool IsDevicePath(const std::filesystem::path& path);
/// The output's name may be that of another job's partial file.
void RequireNotLiveOutput(const std::filesystem::path& path);

void Rename(const std::filesystem::path& from, const std::filesystem::path& to);

/// Says of a claimed file that an earlier run left whether it is set aside or removed. Throws to leave it alone.
using LeftoverCheck = std::function<bool(const Descriptor&)>;
/// Renames such a file, which gets no more open than `limit`. Refuses one that is live.
void SetAside(const std::filesystem::path& partial, const std::optional<Permissions>& limit, const Warn& warn,
              const LeftoverCheck& isWorthKeeping);

}  // namespace sheaf

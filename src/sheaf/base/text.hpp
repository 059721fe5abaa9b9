#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sheaf {

constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kMiB = 1024 * kKiB;
constexpr std::uint64_t kGiB = 1024 * kMiB;

/// Reads "4096", "4k", "4KiB" or "1.5 MiB" in any letter case. "kB", "MB", "GB" and "TB" are powers of 1000.
std::uint64_t ParseSize(std::string_view text);

/// A size that ParseSize reads back exactly, such as "4 MiB" or "1000".
std::string FormatSize(std::uint64_t bytes);

/// A rounded size for people, such as "12.3 MB".
std::string FormatVolume(double bytes);

/// The whole text as a number, or nothing.
std::optional<std::int64_t> ParseInteger(std::string_view text);
std::optional<double> ParseReal(std::string_view text);

/// Without surrounding blanks, in lower case.
std::string Normalize(std::string_view text);

/// With underscores for the dots, blanks and slashes that RNTuple forbids in a field's name.
std::string ToFieldName(std::string name);

/// What follows the last slash, and what precedes it with that slash.
inline std::string LeafName(const std::string& path) { return path.substr(path.rfind('/') + 1); }
inline std::string FolderPart(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// "a, b, c", cut after `limit` names with a count of the rest.
std::string ListNames(const std::vector<std::string>& names, std::size_t limit = 30);

/// The first place where two line-wise descriptions differ, in words, or nothing if they are equal.
std::optional<std::string> FirstDifference(const std::vector<std::string>& left, std::string_view leftName,
                                           const std::vector<std::string>& right, std::string_view rightName);

}  // namespace sheaf

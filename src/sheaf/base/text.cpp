#include "sheaf/base/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

template <typename T>
std::optional<T> ParseWhole(std::string_view text) {
  const std::string clean = Normalize(text);
  T value{};
  const char* end = clean.data() + clean.size();
  const auto result = std::from_chars(clean.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

std::optional<double> UnitFactor(const std::string& unit) {
  if (unit.empty() || unit == "b") return 1.0;
  const std::size_t index = std::string_view("kmgt").find(unit.front());
  if (index == std::string_view::npos) return std::nullopt;
  const std::string suffix = unit.substr(1);
  if (suffix == "b") return std::pow(1000.0, index + 1);
  if (suffix.empty() || suffix == "i" || suffix == "ib") return std::pow(1024.0, index + 1);
  return std::nullopt;
}

}  // namespace

std::optional<std::int64_t> ParseInteger(std::string_view text) { return ParseWhole<std::int64_t>(text); }

std::optional<double> ParseReal(std::string_view text) {
  const auto value = ParseWhole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::uint64_t ParseSize(std::string_view text) {
  const std::string clean = Normalize(text);
  const std::size_t split = std::min(clean.find_first_not_of("0123456789."), clean.size());
  const auto number = ParseReal(clean.substr(0, split));
  const auto factor = UnitFactor(Normalize(clean.substr(split)));
  if (!number || !factor) throw UsageError(Format("'{}' is not a size; write it like 4096, 4k or 1MiB", text));
  const double bytes = *number * *factor;
  if (bytes > 0x1p53) throw UsageError(Format("'{}' is too large for a size", text));
  if (std::abs(bytes - std::round(bytes)) > 1e-3) {
    throw UsageError(Format("'{}' is not a whole number of bytes", text));
  }
  return static_cast<std::uint64_t>(std::llround(bytes));
}

std::string FormatSize(std::uint64_t bytes) {
  for (const auto& [unit, name] : {std::pair{kGiB, "GiB"}, {kMiB, "MiB"}, {kKiB, "KiB"}}) {
    if (bytes != 0 && bytes % unit == 0) return Format("{} {}", bytes / unit, name);
  }
  return std::to_string(bytes);
}

std::string FormatVolume(double bytes) {
  if (bytes < 1000) return Format("{:.0f} B", bytes);
  constexpr std::array kUnits{"kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 1e6 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return Format("{:.1f} {}", bytes / 1000, kUnits.at(unit));
}

std::string ToFieldName(std::string name) {
  std::ranges::replace_if(
      name, [](char letter) { return std::string_view(". /\\").find(letter) != std::string::npos; }, '_');
  return name;
}

std::string Normalize(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  std::string clean(text.substr(first, text.find_last_not_of(kBlanks) - first + 1));
  for (char& letter : clean) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return clean;
}

std::string ListNames(const std::vector<std::string>& names, std::size_t limit) {
  if (names.empty()) return "none";
  std::string list;
  for (std::size_t i = 0; i < std::min(limit, names.size()); ++i) list += (i == 0 ? "" : ", ") + names[i];
  if (names.size() > limit) list += Format(" and {} more", names.size() - limit);
  return list;
}

std::optional<std::string> FirstDifference(const std::vector<std::string>& left, std::string_view leftName,
                                           const std::vector<std::string>& right, std::string_view rightName) {
  const auto [inLeft, inRight] = std::ranges::mismatch(left, right);
  if (inLeft == left.end() && inRight == right.end()) return std::nullopt;
  return Format("{} has {} where {} has {}", leftName, inLeft == left.end() ? "nothing more" : *inLeft, rightName,
                inRight == right.end() ? "nothing more" : *inRight);
}

}  // namespace sheaf

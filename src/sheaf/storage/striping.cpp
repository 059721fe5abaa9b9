// What a user asks of a file's stripes, and whether a layout grants it.
#include "sheaf/storage/striping.hpp"

#include <algorithm>
#include <ranges>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

std::vector<std::string> SplitAt(const std::string& text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

LayoutComponent ParseComponent(const std::string& text, std::uint64_t begin, const Striping& asked) {
  const std::vector<std::string> fields = SplitAt(text, ':');
  if (fields.size() != 2 && fields.size() != 3) {
    throw UsageError(Format("'{}' is not END:COUNT or END:COUNT:SIZE, as in 64MiB:1,1GiB:4,eof:16:4MiB", text));
  }
  LayoutComponent component{.begin = begin,
                            .striping = {.count = ParseInteger(Normalize(fields[1])),
                                         .size = fields.size() == 3 ? ParseSize(fields[2]) : asked.size,
                                         .pool = asked.pool,
                                         .overstripe = asked.overstripe}};
  if (const std::int64_t count = component.striping.count.value_or(0);
      count == 0 || count < -1 || count > kMostStripes) {
    throw UsageError(Format("the count of '{}' must be 1 to {}, or -1 for all", text, kMostStripes));
  }
  if (const std::string end = Normalize(fields[0]); end != "eof" && end != "-1") component.end = ParseSize(end);
  if (component.end && *component.end <= begin) {
    throw UsageError(Format("'{}' must end after {}", text, FormatSize(begin)));
  }
  return component;
}

std::string DescribeStriping(const Striping& striping) {
  std::vector<std::string> parts;
  if (striping.count) parts.push_back(Format("stripe count {}", *striping.count));
  if (striping.size) parts.push_back("stripe size " + FormatSize(*striping.size));
  if (striping.objectSize) parts.push_back("object size " + FormatSize(*striping.objectSize));
  if (!striping.pool.empty()) parts.push_back(Format("pool '{}'", striping.pool));
  if (!striping.components.empty()) parts.push_back("components " + striping.components);
  return parts.empty() ? "no layout" : ListNames(parts);
}

std::string DescribeLayout(const Layout& layout) {
  if (layout.components.size() <= 1) return DescribeStriping(layout.striping);
  std::vector<std::string> parts;
  for (const auto& [begin, end, striping] : layout.components) {
    parts.push_back(Format("{}:{}:{}", end ? FormatSize(*end) : "eof", striping.count.value_or(0),
                           FormatSize(striping.size.value_or(0))));
  }
  return DescribeStriping({.pool = layout.striping.pool, .components = ListNames(parts)});
}

/// Lustre reports overstriping only where a target did get several stripes, so the count alone tells.
bool Grants(const Striping& got, const Striping& asked) {
  const bool hasCount = !asked.count || (asked.count == -1 ? got.count.has_value() : got.count == asked.count);
  const bool hasSizes =
      (!asked.size || got.size == asked.size) && (!asked.objectSize || got.objectSize == asked.objectSize);
  return hasCount && hasSizes && (asked.pool.empty() || got.pool == asked.pool);
}

bool Grants(const Layout& got, const Striping& asked) {
  std::vector<LayoutComponent> ranges = got.components;
  if (ranges.empty()) ranges.push_back({.striping = got.striping});
  if (!asked.components.empty()) {
    return std::ranges::equal(ranges, ComponentsOf(asked), [](const auto& range, const auto& wanted) {
      return range.end == wanted.end && Grants(range.striping, wanted.striping);
    });
  }
  if (asked.count && ranges.size() > 1) return false;
  // A range on the metadata server has neither stripes nor a pool.
  std::erase_if(ranges, [](const LayoutComponent& range) { return range.striping.count == 0; });
  return !ranges.empty() &&
         std::ranges::all_of(ranges, [&](const auto& range) { return Grants(range.striping, asked); });
}

}  // namespace

std::vector<LayoutComponent> ComponentsOf(const Striping& asked) {
  constexpr std::size_t kMostComponents = 64;
  const std::vector<std::string> texts = SplitAt(asked.components, ',');
  if (texts.size() > kMostComponents) throw UsageError(Format("more than {} are named", kMostComponents));
  std::vector<LayoutComponent> components;
  for (const std::string& text : texts) {
    if (!components.empty() && !components.back().end) throw UsageError("nothing can follow the one that ends at eof");
    components.push_back(ParseComponent(text, components.empty() ? 0 : components.back().end.value_or(0), asked));
  }
  if (!components.empty() && components.back().end) {
    throw UsageError("the last one must end at eof, as in 64MiB:1,eof:8, or the file could not grow past it");
  }
  return components;
}

void RequireStriping(const std::string& path, const Striping& asked, const Layout& got) {
  if (Grants(got, asked)) return;
  const bool isCapped = got.fileSystem == "lustre" && !asked.overstripe && got.components.size() <= 1 &&
                        got.striping.count && got.striping.count < asked.count;
  throw Error(Format("{} gave '{}' {} instead of {}; ask for what it offers, {}or leave out the stripe options",
                     got.fileSystem, path, DescribeLayout(got), DescribeStriping(asked),
                     isCapped ? "add --overstripe, " : ""));
}

}  // namespace sheaf

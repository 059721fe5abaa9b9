#pragma once

#include <string>
#include <vector>

#include "sheaf/layout.hpp"

namespace sheaf {

constexpr std::int64_t kMostStripes = 2000;  // Lustre's LOV_MAX_STRIPE_COUNT.

/// The ranges that `asked.components` names, with the size, pool and overstriping of `asked`. Empty if it names none.
/// Throws UsageError if the text is no progressive layout.
std::vector<LayoutComponent> ComponentsOf(const Striping& asked);

/// Throws unless the file at `path` got all that was asked. Lustre gives fewer stripes when it has fewer targets, and a
/// site may have it ignore the request.
void RequireStriping(const std::string& path, const Striping& asked, const Layout& got);

}  // namespace sheaf

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace sheaf::baselines {

/// Runs ROOT's program hadd on files in one folder, with its messages in `merged`.log. Ends it and returns false once
/// `mayGoOn` does.
bool RunHadd(const std::string& merged, const std::vector<std::string>& parts, std::uint32_t compression,
             const std::function<bool()>& mayGoOn);

}  // namespace sheaf::baselines

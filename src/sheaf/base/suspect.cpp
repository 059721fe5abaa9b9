#include "sheaf/base/suspect.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

namespace sheaf {
namespace {

thread_local std::array<char, 1024> latest{};  // Not on the heap, which may be what is broken.

}  // namespace

void NoteSuspect(const std::string& path, const std::string& name) {
  std::snprintf(latest.data(), latest.size(), "'%s' in '%s'", name.c_str(), path.c_str());
  std::ranges::replace_if(latest, [](unsigned char letter) { return letter != 0 && letter < ' '; }, '?');
}

const char* LatestSuspect() noexcept { return latest.data(); }

}  // namespace sheaf

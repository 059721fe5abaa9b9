// The calls that the Python module makes. Each returns null, or the text of its error.
#include <functional>

#include "sheaf/route.hpp"

namespace {

const char* Guard(const std::function<void()>& step) {
  thread_local std::string message;
  try {
    step();
    return nullptr;
  } catch (const std::exception& error) {
    return (message = sheaf::Describe(error)).c_str();
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

const char* sheaf_enable_routes() { return Guard(sheaf::EnableRoutes); }

/// `settings` are keys and texts in turn. The name lasts until this thread's next call.
const char* sheaf_route(const char* url, const char* const* settings, int count, const char** name) {
  thread_local std::string route;
  return Guard([&] {
    sheaf::ReadOptions options;
    for (int i = 0; i + 1 < count; i += 2) options.Set(settings[i], settings[i + 1]);
    *name = (route = sheaf::Route(url, options)).c_str();
  });
}

const char* sheaf_routed_traffic(sheaf::Traffic* traffic) {
  return Guard([&] { *traffic = sheaf::RoutedTraffic(); });
}
}
// NOLINTEND(readability-identifier-naming)

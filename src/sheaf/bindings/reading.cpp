// What python/sheaf/reading.py calls.
#include "sheaf/bindings/guard.hpp"
#include "sheaf/route.hpp"

// NOLINTBEGIN(readability-identifier-naming)
namespace sheaf::bindings {
extern "C" {

const char* sheaf_enable_routes() { return Guard(EnableRoutes); }

const char* sheaf_route(const char* url, const char* const* settings, int count, const char** name) {
  return Guard([&] {
    ReadOptions options;
    SetAll(options, settings, count);
    Answer(Route(url, options), name);
  });
}

const char* sheaf_routed_traffic(Traffic* traffic) {
  return Guard([&] { *traffic = RoutedTraffic(); });
}
}
}  // namespace sheaf::bindings
// NOLINTEND(readability-identifier-naming)

// What python/sheaf/reading.py calls.
#include "sheaf/bindings/guard.hpp"
#include "sheaf/read/opener.hpp"
#include "sheaf/rootio/forked_readers.hpp"
#include "sheaf/route.hpp"

// NOLINTBEGIN(readability-identifier-naming)
namespace sheaf::bindings {
extern "C" {

const char* sheaf_enable_routes() { return Guard(EnableRoutes); }

const char* sheaf_route(const char* url, const char* const* settings, int count, bool isForOthers, const char** name) {
  return Guard([&] {
    ReadOptions options;
    SetAll(options, settings, count);
    Answer(isForOthers ? RouteToVersion(url, options, OpenOrigin(url, options)->GetVersion()) : Route(url, options),
           name);
  });
}

const char* sheaf_keep_reading_after_fork(void* reader) {
  return Guard([&] { rootio::KeepReadingAfterFork(*static_cast<ROOT::RNTupleReader*>(reader)); });
}

const char* sheaf_routed_traffic(Traffic* traffic) {
  return Guard([&] { *traffic = RoutedTraffic(); });
}
}
}  // namespace sheaf::bindings
// NOLINTEND(readability-identifier-naming)
